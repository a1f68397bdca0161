package autoscale

import (
	"cmp"
	"math"
	"slices"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/utils/ptr"
)

// Raise is one increase of the replica count.
type Raise struct {
	// After counts from the HPA's first reading over its target.
	After    time.Duration
	Replicas int
}

// horizon bounds FastestScaleUp for policies that would take longer than anyone waits.
const horizon = 24 * time.Hour

// ScaleUpDisabled reports whether the HPA's behaviour forbids every raise.
func ScaleUpDisabled(hpa *HPA) bool {
	return ptr.Deref(ScaleUpRules(hpa).SelectPolicy, "") == autoscalingv2.DisabledPolicySelect
}

// FastestScaleUp lists the raises of an HPA whose metrics ask for the count `to` at every sync.
// The last one falls short of it if the policies need more than a day.
func FastestScaleUp(hpa *HPA, from, to int) (raises []Raise) {
	if ScaleUpDisabled(hpa) {
		return nil
	}
	rules := ScaleUpRules(hpa)
	// The last calm reading, one sync before the first high one, holds it back until it leaves the window.
	window := time.Duration(ptr.Deref(rules.StabilizationWindowSeconds, 0)) * time.Second
	start := max(window-1, 0) / SyncPeriod * SyncPeriod
	countAt := func(at time.Duration) int {
		done, _ := slices.BinarySearchFunc(raises, at+1, func(r Raise, at time.Duration) int { return cmp.Compare(r.After, at) })
		if done == 0 {
			return from
		}
		return raises[done-1].Replicas
	}
	for now, current := start, from; current < to && now <= horizon; now += SyncPeriod {
		limit := max(2*current, 4) // An HPA with no behaviour at all has a rule of its own.
		if hpa.Spec.Behavior != nil {
			limit = policyLimit(rules, func(period time.Duration) int { return countAt(now - period) })
		}
		if limit > current {
			current = min(limit, to)
			raises = append(raises, Raise{now, current})
		}
	}
	return raises
}

// policyLimit is the highest count that the rules allow, given the count as each policy's period began.
func policyLimit(rules autoscalingv2.HPAScalingRules, countBefore func(period time.Duration) int) int {
	policies := rules.Policies
	if len(policies) == 0 {
		policies = []autoscalingv2.HPAScalingPolicy{
			{Type: autoscalingv2.PodsScalingPolicy, Value: 4, PeriodSeconds: 15},
			{Type: autoscalingv2.PercentScalingPolicy, Value: 100, PeriodSeconds: 15},
		}
	}
	limits := make([]int, len(policies))
	for i, policy := range policies {
		base := countBefore(time.Duration(policy.PeriodSeconds) * time.Second)
		limits[i] = base + int(policy.Value)
		if policy.Type == autoscalingv2.PercentScalingPolicy {
			limits[i] = int(math.Ceil(float64(base) * (1 + float64(policy.Value)/100)))
		}
	}
	if ptr.Deref(rules.SelectPolicy, "") == autoscalingv2.MinChangePolicySelect {
		return slices.Min(limits)
	}
	return slices.Max(limits)
}
