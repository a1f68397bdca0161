package plan

import (
	"cmp"
	"fmt"
	"time"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
)

// Compiled is an order made into a load.
type Compiled struct {
	Spec    load.Spec
	Program *load.Program
	// Header is the plan's section of the result, before it has any figures.
	Header api.Plan
}

// Compile fills spec, which has the target's own request, with the plan's requests and connection policy.
func (o Order) Compile(spec load.Spec) (*Compiled, error) {
	plan := o.Plan
	cast, weights := plan.cast(o.Personas)
	lacks := plan.lacks(cast)
	switch {
	case spec.Protocol == load.GRPC || len(spec.Requests) > 1:
		return nil, fmt.Errorf("plan %s cannot go with gRPC or a mix of requests; give its requests with --personas", plan.Identifier)
	case o.NeedsKnee && o.KneeRPS == 0:
		return nil, fmt.Errorf("plan %s needs the target's knee: pass --knee RPS, or have `validate --plan %s` store one on the workload",
			plan.Identifier, cmp.Or(plan.Prerequisite, "CAP-FIND-KNEE-30M"))
	case plan.Strategy == ReplayOnly && len(cast) == 0:
		return nil, fmt.Errorf("plan %s replays a trace: pass --har FILE", plan.Identifier)
	case lacks != "" && !o.Adapt:
		return nil, fmt.Errorf("plan %s is about the mix of personas, and needs %s: pass --personas FILE, or --adapt to run its shape on what there is", plan.Identifier, lacks)
	case len(cast) == 0 && len(o.Personas) > 0:
		return nil, fmt.Errorf("the persona_mix of plan %s gives no share to any persona of --personas", plan.Identifier)
	}
	c := &Compiled{Spec: spec, Program: &load.Program{
		Cycle: seconds(*plan.CycleSeconds), PageRequests: 1, Lanes: plan.ProtocolMix.Lanes(), SLO: cmp.Or(o.MaxP99, plan.SLO()),
	}}
	c.Header = o.header(spec)
	if lacks != "" {
		c.adapt("the mix lacks %s", lacks)
	}
	c.addPersonas(cast, weights, plan.Strategy == ReplayOnly)
	c.Program.Phases = o.phases(c.Program)
	c.Spec.RandomPersonas = plan.Strategy == RandomEach
	if o.CatalogVersion > 0 { // A trace by itself leaves connections to the user.
		c.Spec.Protocol, c.Spec.TLS.NoSessionReuse, c.Spec.Renewal, c.Spec.Lifetime = load.HTTP1, false, load.RenewStaggered, 0
	}
	if !*plan.TLSSessionReuse {
		c.Spec.TLS.NoSessionReuse, c.Spec.Renewal = true, load.RenewPerRequest
	} else if plan.Strategy == PinnedFirst5 {
		c.Spec.Renewal = load.RenewNever
	}
	if err := cmp.Or(c.Spec.ValidateOptions(), c.Program.Validate(), c.Program.Shape().Validate()); err != nil {
		return nil, fmt.Errorf("plan %s: %w", plan.Identifier, err)
	}
	return c, nil
}

func (o Order) header(spec load.Spec) api.Plan {
	c := Compiled{Header: api.Plan{
		Identifier: o.Plan.Identifier, CatalogVersion: o.CatalogVersion, Hash: o.Plan.Hash, Adapted: o.Adapt,
		SLOP99Ms: cmp.Or(o.MaxP99, o.Plan.SLO()).Seconds() * 1000,
	}}
	if o.Plan.Relative() {
		c.Header.CapacityRPS = o.KneeRPS
	}
	for i, scale := range []float64{o.TimeScale, o.RateScale} {
		if scale != 0 && scale != 1 {
			c.Header.Rehearsal = true
			c.adapt("%s scaled by %g", []string{"time", "rate"}[i], scale)
		}
	}
	if o.MaxP99 != 0 && o.Plan.SLO() != 0 && o.MaxP99 != o.Plan.SLO() {
		c.adapt("a p99 of %s in place of %s", o.MaxP99, o.Plan.SLO())
	}
	if spec.Connections > 0 || spec.Concurrency > 0 {
		c.adapt("held to --connections or --concurrency")
	}
	return c.Header
}

func (c *Compiled) adapt(format string, args ...any) {
	c.Header.Adapted, c.Header.Adaptations = true, append(c.Header.Adaptations, fmt.Sprintf(format, args...))
}

func (c *Compiled) addPersonas(cast []Persona, weights []float64, replay bool) {
	if len(cast) == 0 {
		return
	}
	var common []load.Header
	if len(c.Spec.Requests) > 0 {
		common = c.Spec.Requests[0].Headers
	}
	c.Spec.Requests = nil
	var total, requests float64
	var longest time.Duration
	for i, persona := range cast {
		offsets := make([]time.Duration, len(persona.Requests))
		if replay {
			offsets, longest = persona.Offsets, max(longest, traceCycle(persona))
		}
		c.Spec.Personas = append(c.Spec.Personas, load.Persona{Weight: weights[i], First: len(c.Spec.Requests), Offsets: offsets})
		c.Spec.Requests = append(c.Spec.Requests, persona.with(common)...)
		c.Header.Personas = append(c.Header.Personas, persona.Name)
		total, requests = total+weights[i], requests+weights[i]*float64(len(offsets))
	}
	c.Program.PageRequests, c.Program.Cycle = requests/total, cmp.Or(c.Program.Cycle, longest)
}
