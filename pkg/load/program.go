package load

import (
	"errors"
	"math"
	"slices"
	"time"
)

// Program is the shape of a plan: agents that come and go, each of which starts one cycle per Cycle.
type Program struct {
	Phases []Phase       `json:"phases"`
	Cycle  time.Duration `json:"cycle"`
	// PageRequests is the mean number of requests in the cycle of an agent that loads pages.
	PageRequests float64 `json:"pageRequests"`
	Lanes        []Lane  `json:"lanes"`
	// SLO is the latency against which a Part counts what the target missed.
	SLO time.Duration `json:"slo"`
}

// Lane is a protocol and its share of the cycles.
type Lane struct {
	Protocol Protocol `json:"protocol"`
	Share    float64  `json:"share"`
}

// Persona is a run of a Spec's requests: a page, then its sub-resources.
type Persona struct {
	Weight float64 `json:"weight"`
	First  int     `json:"first"`
	// Offsets has, for each request, how long after the start of a cycle it is due. They never fall.
	Offsets []time.Duration `json:"offsets"`
}

// Agents counts the simulated clients that load a whole page in a cycle, and those that send one request.
type Agents struct {
	Pages   float64 `json:"pages,omitempty"`
	Singles float64 `json:"singles,omitempty"`
}

// Total counts both kinds.
func (a Agents) Total() float64 { return a.Pages + a.Singles }

// Curve is how the agents of a phase move from one count to another.
type Curve string

// The curves, as a catalog spells them.
const (
	Linear      Curve = "linear"
	Exponential Curve = "exponential"
	Decay       Curve = "exponential_decay"
	Stepped     Curve = "step"
	Held        Curve = "hold"
	Sinusoidal  Curve = "sinusoidal"
)

// Phase is a stretch of a program. A sinusoidal one goes from From to To and back in each Period.
type Phase struct {
	Name     string        `json:"name"`
	Curve    Curve         `json:"curve"`
	Duration time.Duration `json:"duration"`
	Period   time.Duration `json:"period,omitempty"`
	From     Agents        `json:"from"`
	To       Agents        `json:"to"`
	// Overload means that the target is meant to be overwhelmed, so the phase is not judged.
	Overload bool `json:"overload,omitempty"`
}

// Flat reports whether the phase holds one load.
func (p Phase) Flat() bool { return p.Curve == Stepped || p.Curve == Held || p.From == p.To }

// At is the agents at a time within the phase.
func (p Phase) At(elapsed time.Duration) Agents {
	// Unlike a constant ratio between the two counts, a fixed steepness also works from and to zero.
	const steepness = 4
	moved := float64(elapsed) / float64(p.Duration)
	switch p.Curve {
	case Stepped, Held:
		return p.To
	case Exponential:
		moved = math.Expm1(steepness*moved) / math.Expm1(steepness)
	case Decay:
		moved = math.Expm1(-steepness*moved) / math.Expm1(-steepness)
	case Sinusoidal:
		moved = (1 - math.Cos(2*math.Pi*float64(elapsed)/float64(p.Period))) / 2
	}
	return Agents{p.From.Pages + (p.To.Pages-p.From.Pages)*moved, p.From.Singles + (p.To.Singles-p.From.Singles)*moved}
}

// RPS is the rate of requests that so many agents send.
func (p *Program) RPS(agents Agents) float64 {
	return (agents.Pages*p.PageRequests + agents.Singles) / p.Cycle.Seconds()
}

// Start is when a phase begins. One past the last, it is the program's length.
func (p *Program) Start(phase int) (at time.Duration) {
	for _, each := range p.Phases[:phase] {
		at += each.Duration
	}
	return at
}

// Length is how long the program lasts.
func (p *Program) Length() time.Duration { return p.Start(len(p.Phases)) }

// PhaseAt is the phase that holds a time, or the last.
func (p *Program) PhaseAt(at time.Duration) int {
	for i, phase := range p.Phases {
		if at -= phase.Duration; at < 0 {
			return i
		}
	}
	return len(p.Phases) - 1
}

// Shape is the shape that runs the program.
func (p *Program) Shape() Shape {
	return Shape{Pattern: Planned, RPS: p.RPS(p.Phases[0].At(0)), Duration: p.Length(), Program: p}
}

// ReportEvery is how long an Interval lasts: short enough to see into the phases of a rehearsal,
// and long enough to keep the log of a soak small.
func (p *Program) ReportEvery() time.Duration {
	switch length := p.Length(); {
	case length <= 2*time.Minute:
		return 250 * time.Millisecond
	case length <= 2*time.Hour:
		return time.Second
	default:
		return 10 * time.Second
	}
}

func (p *Program) peak() (rate float64, at time.Duration) {
	for i, phase := range p.Phases {
		for _, elapsed := range []time.Duration{0, phase.Period / 2, phase.Duration} {
			if rps := p.RPS(phase.At(elapsed)); rps > rate {
				rate, at = rps, p.Start(i)+elapsed
			}
		}
	}
	return rate, at
}

// Validate reports why the program cannot be run.
func (p *Program) Validate() error {
	if p == nil || len(p.Phases) == 0 || len(p.Lanes) == 0 || p.Cycle <= 0 {
		return errors.New("a plan needs phases, protocols and a cycle")
	}
	if slices.ContainsFunc(p.Phases, func(phase Phase) bool {
		return phase.Duration < MinStep || phase.Duration > MaxDuration || phase.Curve == Sinusoidal && phase.Period < MinStep
	}) {
		return errors.New("each phase and period of a plan must last between " + MinStep.String() + " and " + MaxDuration.String())
	}
	rate, _ := p.peak()
	return checkRate("the plan's peak rate", rate)
}
