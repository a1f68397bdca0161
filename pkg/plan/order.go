package plan

import (
	"cmp"
	"fmt"
	"time"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
)

// tracePause lies between two replays of a trace by one agent.
const tracePause = time.Second

// Order is a plan and what the user brings to it.
type Order struct {
	Plan           Plan
	CatalogVersion int
	// NeedsKnee is set if the plan is relative to capacity, or its prerequisite is the plan that finds that.
	NeedsKnee bool
	// KneeRPS is zero while the knee is not known.
	KneeRPS float64
	// Personas is empty where the target is the only one.
	Personas []Persona
	Origin   Origin
	Adapt    bool
	// A scale of zero stands for 1.
	TimeScale, RateScale float64
	// MaxP99, if set, replaces the plan's SLO.
	MaxP99 time.Duration
}

// Order returns the order for one of the catalog's plans as it stands.
func (c *Catalog) Order(identifier string) (*Order, error) {
	plan, err := c.Find(identifier)
	if err != nil {
		return nil, err
	}
	order := &Order{Plan: plan, CatalogVersion: c.Version, NeedsKnee: plan.Relative()}
	if before, err := c.Find(plan.Prerequisite); err == nil && before.FindsCapacity() {
		order.NeedsKnee = true
	}
	return order, nil
}

// Replay is the order that sends a trace for as long as duration, or else once.
func Replay(trace Persona, protocol load.Protocol, duration time.Duration) *Order {
	length := Duration(cmp.Or(duration, traceCycle(trace)))
	plan := Plan{Identifier: "HAR-REPLAY", Load: Load{
		DurationTotal: length, Phases: []Phase{{Name: "replay", Duration: length, Pattern: load.Held, Target: &Target{Playwright: 1}}},
		CycleSeconds: new(0.0), Strategy: ReplayOnly,
		ProtocolMix: map[load.Protocol]ProtocolMix{load.HTTP2: {H2: 1}, load.HTTP3: {H3: 1}}[protocol],
	}}
	plan.normalize()
	return &Order{Plan: plan, Personas: []Persona{trace}}
}

func traceCycle(trace Persona) time.Duration { return trace.Offsets[len(trace.Offsets)-1] + tracePause }

// Length is the longest that the load can take.
func (o Order) Length() time.Duration { return o.scaled(o.Plan.DurationTotal) }

func (o Order) scaled(d Duration) time.Duration {
	return time.Duration(float64(d) * cmp.Or(o.TimeScale, 1)).Round(time.Microsecond)
}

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

// phases are the plan's, in agents and scaled, for a program that has its cycle and its page.
func (o Order) phases(program *load.Program) (phases []load.Phase) {
	rate := cmp.Or(o.RateScale, 1)
	agents := func(target *Target) load.Agents {
		singles := target.Capacity * o.KneeRPS * program.Cycle.Seconds()
		if o.Plan.Strategy == ReplayOnly { // Either kind of agent replays the whole trace.
			return load.Agents{Pages: rate * (float64(target.Playwright+target.K6) + singles/program.PageRequests)}
		}
		return load.Agents{Pages: rate * float64(target.Playwright), Singles: rate * (float64(target.K6) + singles)}
	}
	var now load.Agents
	for _, each := range o.Plan.Phases {
		phase := load.Phase{Name: each.Name, Curve: each.Pattern, Duration: o.scaled(each.Duration), From: now, To: now, Overload: each.Overload}
		if each.Pattern == load.Sinusoidal {
			phase.From, phase.To, phase.Period = agents(each.TargetMin), agents(each.TargetMax), o.scaled(cmp.Or(each.Period, each.Duration))
		} else if each.Target != nil {
			phase.To = agents(each.Target)
		}
		phases, now = append(phases, phase), phase.At(phase.Duration)
	}
	return phases
}

// Outline is the plan's shape with no target: a page is one request, a trace takes a second, and the knee is at 1,000 agents.
func (p Plan) Outline() *load.Program {
	program := &load.Program{Cycle: cmp.Or(seconds(*p.CycleSeconds), time.Second), PageRequests: 1, Lanes: p.ProtocolMix.Lanes()}
	program.Phases = Order{Plan: p, KneeRPS: OutlineKnee / program.Cycle.Seconds()}.phases(program)
	return program
}

// OutlineKnee is the number of agents that stands for the knee in an outline.
const OutlineKnee = 1000
