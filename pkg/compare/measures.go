package compare

import (
	"math"
	"slices"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/autoscale"
)

const (
	// podSlackSeconds covers the phase of a readiness probe and a kubelet's own delays.
	podSlackSeconds = 5
	// latencySlackMs keeps a fast service from failing on a change that no client would feel.
	latencySlackMs = 5
	// failedSlack is a share of the requests.
	failedSlack = 0.001
)

// sheet collects the measures of two runs.
type sheet struct {
	a, b      *api.Result
	tolerance float64
	measures  []api.Measure
}

func measures(a, b *api.Result, tolerance float64) []api.Measure {
	s := &sheet{a: a, b: b, tolerance: tolerance, measures: []api.Measure{}}
	if a.ScaleUp != nil && b.ScaleUp != nil {
		s.scaleUp(a.ScaleUp, b.ScaleUp)
	}
	if a.Chaos != nil && b.Chaos != nil {
		s.waited("recovery", a.Chaos.RecoverySeconds, b.Chaos.RecoverySeconds, s.podLimit)
		s.show("client outage", api.Seconds, a.Chaos.ClientOutageSeconds, b.Chaos.ClientOutageSeconds)
	}
	if a.Plan != nil && b.Plan != nil {
		s.plan(a.Plan, b.Plan)
	}
	if a.Traffic != nil && b.Traffic != nil && a.Run.Load != nil && b.Run.Load != nil {
		s.traffic(a.Traffic, b.Traffic)
	}
	return s.measures
}

func (s *sheet) show(name string, unit api.Unit, a, b *float64) {
	if a != nil || b != nil {
		s.measures = append(s.measures, api.Measure{Name: name, Unit: unit, A: a, B: b})
	}
}

func (s *sheet) judge(name string, unit api.Unit, a, b *float64, limit float64, regressed bool) {
	s.measures = append(s.measures, api.Measure{Name: name, Unit: unit, A: a, B: b, Limit: new(math.Round(limit*1000) / 1000), Regressed: regressed})
}

// waited judges a time that is absent where what it waited for never came.
func (s *sheet) waited(name string, a, b *float64, limit func(a float64) float64) {
	if a == nil || b == nil && s.b.Verdict != api.Fail {
		s.show(name, api.Seconds, a, b)
		return
	}
	s.judge(name, api.Seconds, a, b, limit(*a), b == nil || *b > limit(*a))
}

func (s *sheet) podLimit(a float64) float64 { return a*(1+s.tolerance) + podSlackSeconds }

// scaleUp judges the pods' part by itself, since the luck of the HPA's timing would hide it in the whole.
func (s *sheet) scaleUp(a, b *api.ScaleUp) {
	// A decision can miss one scrape of the metrics and then one turn of the HPA, which are as long.
	// A first reading of part of the load can also split a step in two.
	luck := 2 * autoscale.SyncPeriod.Seconds() * float64(1+min(1, max(0, len(b.Steps)-len(a.Steps))))
	s.waited("scale-up", a.Seconds, b.Seconds, func(a float64) float64 { return a + max(luck+podSlackSeconds, a*s.tolerance) })
	s.show("first decision", api.Seconds, a.DecisionSeconds, b.DecisionSeconds)
	s.waited("decision to Ready", slowestPods(a), slowestPods(b), s.podLimit)
	s.show("pods at first", api.Pods, new(float64(a.FromReplicas)), new(float64(b.FromReplicas)))
	s.show("pods asked for", api.Pods, new(float64(a.ToReplicas)), new(float64(b.ToReplicas)))
}

// slowestPods is the longest that a step took from its decision to Ready, or nil if one never got there.
func slowestPods(scaleUp *api.ScaleUp) (slowest *float64) {
	for _, step := range scaleUp.Steps {
		decided := slices.IndexFunc(step.Stages, func(s api.Stage) bool { return s.Name == api.StageDecision })
		ready := slices.IndexFunc(step.Stages, func(s api.Stage) bool { return s.Name == api.StageReady && !s.Unfinished })
		if decided < 0 || ready < 0 {
			return nil
		}
		if took := math.Round((step.Stages[ready].AtSeconds-step.Stages[decided].AtSeconds)*1000) / 1000; slowest == nil || took > *slowest {
			slowest = &took
		}
	}
	return slowest
}

func (s *sheet) plan(a, b *api.Plan) {
	switch {
	case a.Knee != nil && b.Knee != nil:
		s.atLeast("knee", a.Knee.RPS, b.Knee.RPS)
	case a.Knee != nil:
		s.show("knee", api.PerSecond, &a.Knee.RPS, nil)
	case b.Knee != nil: // A kept up with every stage, so its knee is at least its best rate.
		var best float64
		for _, phase := range a.Phases {
			if phase.Stage {
				best = max(best, phase.RPS)
			}
		}
		limit := best / (1 + s.tolerance)
		s.judge("knee", api.PerSecond, nil, &b.Knee.RPS, limit, b.Knee.RPS < limit)
	}
	if a.Recovery != nil && b.Recovery != nil {
		s.waited("burst recovery", a.Recovery.Seconds, b.Recovery.Seconds, s.podLimit)
	}
}

func (s *sheet) atLeast(name string, a, b float64) {
	limit := a / (1 + s.tolerance)
	s.judge(name, api.PerSecond, &a, &b, limit, b < limit)
}
