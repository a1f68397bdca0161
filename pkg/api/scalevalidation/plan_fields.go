package scalevalidation

import (
	"slices"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/plan"
)

// decided is a field whose part a plan plays.
type decided struct {
	path  string
	set   bool
	clear func()
}

func field[Value comparable](path string, value *Value) decided {
	var zero Value
	return decided{path, *value != zero, func() { *value = zero }}
}

func (s *Spec) decidedByPlan() []decided {
	l := &s.Load
	fields := []decided{
		field("load.baseRps", &l.BaseRPS), field("load.calibrate", &l.Calibrate), field("load.maxRps", &l.MaxRPS),
		field("load.recalibrate", &l.Recalibrate), field("load.warmupDuration", &l.WarmupDuration),
		{"load.profile", l.Profile.Pattern != "", func() { l.Profile = Profile{} }},
	}
	if l.Plan.Named() { // A trace by itself leaves these to the user.
		fields = append(fields, field("load.duration", &l.Duration), field("load.renew", &l.Renew),
			field("load.renewAfter", &l.RenewAfter), field("load.tlsSessionReuse", &l.TLSSessionReuse))
	}
	if l.Plan.Named() && s.Target.Protocol != GRPC { // Order refuses that.
		fields = append(fields, field("target.protocol", &s.Target.Protocol))
	}
	return fields
}

// YieldToPlan clears the fields that the plan decides.
func (s *Spec) YieldToPlan() {
	for _, each := range s.decidedByPlan() {
		each.clear()
	}
}

// Order is the plan's, or nil.
func (s Spec) Order() (*plan.Order, Problems) {
	return s.Load.Plan.Order(s.Target.LoadProtocol(), s.Load.Duration.Duration)
}

func (p *Problems) checkPlan(s Spec) {
	for _, each := range s.decidedByPlan() {
		if each.set {
			p.add("spec."+each.path, "cannot go with %s, which stands for one exact load", PlanPath)
		}
	}
	if requests := s.Load.Requests; len(requests) > 1 || len(requests) > 0 && len(s.Load.Plan.Personas) > 0 {
		p.add("spec.load.requests", "is one request at most beside a plan, and none beside its personas")
	}
	if s.Disruption.InjectPodDeletion {
		p.add("spec.disruption.injectPodDeletion", "cannot go with %s, whose load cannot be drawn out for the deletion", PlanPath)
	}
	p.checkSpan("spec.load.duration", s.Load.Duration, 0, load.MaxDuration)
	_, inPlan := s.Order()
	*p = slices.Concat(*p, inPlan)
}
