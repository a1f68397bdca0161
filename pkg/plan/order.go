package plan

import (
	"cmp"
	"time"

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
