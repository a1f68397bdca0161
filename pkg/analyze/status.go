package analyze

import (
	"time"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
)

// loadStatus is the live view of the load that is running, or nil when none is.
func (a *Analysis) loadStatus() *api.Status {
	segment := a.generators.latest
	if !segment.started() || segment.length() == 0 || a.LoadEnded() {
		return nil
	}
	status := &api.Status{Phase: "calibrating", Elapsed: a.now - segment.start(), Blind: a.blind()}
	if segment == a.measured() {
		shape := a.load.Shape
		if status.Phase = "load"; status.Elapsed < shape.Warmup {
			status.Phase = "warm-up"
		}
		if program := shape.Program; program != nil {
			status.Phase = program.Phases[program.PhaseAt(status.Elapsed)].Name
		}
		if status.Of = shape.Warmup + shape.Duration; a.load.UntilSettled {
			status.Of = 0
		}
		if a.run.SLA > 0 && !a.timing().until.reached {
			status.SLALeft = a.run.SLA - a.timing().length()
		}
	}
	for _, part := range segment.shares {
		now, then := part.last.Totals.Plus(part.last.Warmup), part.previous.Totals.Plus(part.previous.Warmup)
		status.Failed += now.Failed
		if span := part.last.End - part.previous.End; span > 0 {
			status.RPS += float64(now.Succeeded+now.Failed-then.Succeeded-then.Failed) / span.Seconds()
		}
	}
	if recent := load.NewHistogram(); segment.recent.AddTo(recent) == nil {
		status.P99 = time.Duration(recent.ValueAtPercentile(99)) * time.Microsecond
	}
	if a.scaling.hpa != nil {
		if last, ok := latest(a.readings()); ok {
			status.Metric = last.Name + " " + last.Current + "/" + last.Target
		}
	}
	status.Ready, status.Replicas = a.pods.counts[ready], a.scaling.replicas()
	return status
}

// Status is the live view of the fault or the load that is under way, or nil when none is.
func (a *Analysis) Status() *api.Status {
	f, status := &a.fault, a.loadStatus()
	if !f.accepted {
		return status
	}
	if status == nil {
		status = &api.Status{NoLoad: true, Blind: a.blind()}
	}
	status.Ready, status.Replicas = a.pods.counts[ready], a.wantedReady()
	if status.Phase, status.Elapsed, status.Of = "at zero", a.now-f.injected.at, f.plan.TTL; f.undone != nil || f.plan.Fault == api.PodKill {
		status.Phase, status.Elapsed, status.Of = "recovering", a.now-a.recovery().from, f.plan.RecoveryTimeout
	}
	return status
}
