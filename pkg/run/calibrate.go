package run

import (
	"context"
	"fmt"
	"time"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/agent"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/analyze"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
)

// A request can hardly use more CPU than it takes time, so its latency gives a first rate that is safe.
// Each reading then lowers the bound on its cost and allows a higher rate, until the cost stands out.
const (
	calibrationRounds = 4
	// readingLimit is how long a reading that lies wholly inside a load may take to appear.
	readingLimit     = 100 * time.Second
	calibrationBound = (calibrationRounds + 2) * readingLimit

	// slowestRate puts one request in each window of the metrics API.
	slowestRate      = 1.0 / 15
	fastestFirstRate = 100
	// A round must allow leastGrowth times the rate to be worth another; mostGrowth keeps each step modest.
	leastGrowth, mostGrowth = 3, 20
)

// calibrate finds the rate of the load without making the HPA act.
func (v *validation) calibrate(ctx context.Context) error {
	budget, err := v.restingBudget(ctx)
	if err != nil {
		return err
	}
	trial, err := v.trial(ctx, agent.Command{Number: v.fleet.Next(), Trial: true})
	if err != nil {
		return err
	}
	bound := trial.Latency
	rate := min(budget.GentleRate(bound), fastestFirstRate, v.MaxRPS)
	for round := 1; ; round++ {
		if rate < slowestRate {
			return v.rateRequired(fmt.Sprintf("A request takes %s, and the HPA's target leaves so little room that no rate is surely gentle.", bound.Round(time.Millisecond)))
		}
		var loaded float64
		if rate, loaded, err = v.sendGently(ctx, budget, rate, round == 1); err != nil {
			return err
		}
		var cost time.Duration
		cost, bound = budget.Cost(rate, loaded)
		next := min(budget.GentleRate(bound), rate*mostGrowth, v.MaxRPS)
		if _, enough := budget.ScalingRate(bound, v.MaxRPS); !enough {
			return v.tooCheap(budget, bound)
		}
		if next >= rate*leastGrowth && round < calibrationRounds {
			rate = next
			continue
		}
		if cost < bound/2 {
			return v.rateRequired(fmt.Sprintf("At %g requests/s the load does not stand out from the CPU that the pods use anyway, and more could make the HPA act.", rate))
		}
		rps, enough := budget.ScalingRate(cost, v.MaxRPS)
		if !enough {
			return v.tooCheap(budget, cost)
		}
		v.rate.rps, v.carried.Calibration = rps, &api.Calibration{RPS: rps, Fingerprint: v.fingerprint()}
		v.console.Say("A request costs %s of CPU, so %g requests/s should bring %s.", cost.Round(10*time.Microsecond), rps, budget.Describe(cost, rps))
		return nil
	}
}

func (v *validation) restingBudget(ctx context.Context) (budget analyze.Budget, err error) {
	var known bool
	read := func(a *analyze.Analysis) bool { budget, known = a.Budget(); return known }
	if !ask(v.journal, read) {
		v.console.Say("Waiting for a reading of the pods' CPU use at rest.")
	}
	switch {
	case !v.awaitFor(ctx, readingLimit, read):
		return budget, v.noReading()
	case !budget.Reachable():
		return budget, v.rateRequired("The pods' CPU limit is so close to the HPA's target that any load that passes the one is throttled by the other.")
	}
	return budget, nil
}

// sendGently returns the rate that it settled on, and the CPU ratio under it.
func (v *validation) sendGently(ctx context.Context, budget analyze.Budget, rate float64, fromTrial bool) (settled, loaded float64, err error) {
	rate = analyze.RoundRate(rate)
	v.console.Say("Calibrating at %g requests/s.", rate)
	shape := load.Shape{Pattern: load.Constant, RPS: rate, Duration: readingLimit + 10*time.Second}
	command := agent.Command{Number: v.fleet.Next(), Shape: &shape, KeepGoing: v.KeepGoing}
	if err := v.send(ctx, command); err != nil {
		return 0, 0, err
	}

	// One trial says little: it may have been cold, or a cheap request of a mix.
	const tellingRequests = 5
	var retune float64
	var read, tipping bool
	v.awaitFor(ctx, readingLimit, func(a *analyze.Analysis) bool {
		if mean, count := a.MeanLatency(command.Number); fromTrial && count >= tellingRequests {
			fromTrial = false
			if safe := min(budget.GentleRate(mean), fastestFirstRate, v.MaxRPS); safe > 2*rate || safe < rate/1.5 {
				retune = max(safe, slowestRate)
			}
		}
		loaded, read = a.Loaded(command.Number)
		tipping = a.Tipping() || a.Replicas() != v.workload.Replicas
		return retune > 0 || read || tipping || a.Broken() != ""
	})
	switch failures := ask(v.journal, func(a *analyze.Analysis) string { return a.Tripped(command.Number) }); {
	case failures != "":
		return 0, 0, refuse(api.Fail, "Too many requests failed, even at a gentle rate.", v.finding(analyze.TrafficFailed, fmt.Sprintf("At %g requests/s, %s", rate, failures), ""))
	case v.broken() != nil:
		return 0, 0, v.broken()
	case tipping:
		return 0, 0, refuse(api.Inconclusive, "The HPA's metric passed its target during calibration.", v.finding(analyze.TargetNotSteady,
			fmt.Sprintf("%g requests/s should have been too few for that: other traffic rose, or a request uses several cores at once.", rate),
			fmt.Sprintf("--rps %g", analyze.RoundRate(2*rate))))
	case retune > 0:
		return v.sendGently(ctx, budget, retune, false)
	case !read:
		return 0, 0, v.noReading()
	}
	return rate, loaded, nil
}

func (v *validation) noReading() error {
	return refuse(api.Inconclusive, "The metrics API gave no reading to calibrate on.", v.finding(api.MetricsUnavailable,
		fmt.Sprintf("For %s there was no fresh CPU reading that covered every Ready pod.", readingLimit), "--rps RATE"))
}

func (v *validation) tooCheap(budget analyze.Budget, cost time.Duration) error {
	fix := "--path /PATH   # one that does real work"
	if rps, _ := budget.ScalingRate(cost, load.MaxRPS); rps > 0 {
		fix += fmt.Sprintf(", or --rps %g or more", rps)
	}
	return refuse(api.Inconclusive, "The path is too cheap to make the HPA act within the ceiling on a calibrated rate.", v.finding(analyze.LoadTooLight,
		fmt.Sprintf("A request costs at most %s of CPU, so the ceiling of %g requests/s (--max-rps) would bring %s.",
			cost.Round(time.Microsecond), v.MaxRPS, budget.Describe(cost, v.MaxRPS)), fix))
}
