package pace

import (
	"math/rand/v2"
	"slices"
	"time"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
)

// Planned is the Source that a Program describes. Every generator works out every cycle and keeps
// those of its share, so that together they send just what one would.
type Planned struct {
	cycles   cycles
	share    load.Share
	personas []load.Persona
	lanes    *Mix
	// The two kinds of agent are dealt apart, so that neither falls into step with personas or generators.
	pages, singles dealer

	upcoming cycle
	more     bool
	// visits are the cycles under way, in order of their next requests.
	visits []visit

	phase            int
	phaseEnd, length time.Duration
}

// visit is the rest of one cycle.
type visit struct {
	start         time.Duration
	offsets       []time.Duration
	request, lane int
}

func (v visit) due() time.Duration { return v.start + v.offsets[0] }

// NewPlanned returns the schedule of a valid shape with a Program. A spec with no personas has one: its first request.
func NewPlanned(shape load.Shape, spec load.Spec) *Planned {
	program := shape.Program
	p := &Planned{
		cycles: cycles{program: program}, share: shape.Share, personas: spec.Personas, lanes: &Mix{},
		phaseEnd: program.Phases[0].Duration, length: program.Length(),
	}
	if len(p.personas) == 0 {
		p.personas = []load.Persona{{Weight: 1, Offsets: []time.Duration{0}}}
	}
	for _, lane := range program.Lanes {
		p.lanes.add(lane.Share)
	}
	p.pages, p.singles = newDealer(p.personas, spec.RandomPersonas, 1), newDealer(p.personas, spec.RandomPersonas, 2)
	p.upcoming, p.more = p.cycles.next()
	return p
}

// Next returns the next arrival. A cycle that is under way when the program ends is cut short.
func (p *Planned) Next() (Arrival, bool) {
	for p.more && (len(p.visits) == 0 || p.upcoming.due < p.visits[0].due()) {
		p.begin(p.upcoming)
		p.upcoming, p.more = p.cycles.next()
	}
	if len(p.visits) == 0 || p.visits[0].due() >= p.length {
		return Arrival{}, false
	}
	first := p.visits[0]
	for first.due() >= p.phaseEnd {
		p.phase++
		p.phaseEnd += p.cycles.program.Phases[p.phase].Duration
	}
	arrival := Arrival{Due: first.due(), Request: first.request, Phase: uint16(p.phase), Lane: uint8(first.lane)}
	p.visits = slices.Delete(p.visits, 0, 1)
	if first.request, first.offsets = first.request+1, first.offsets[1:]; len(first.offsets) > 0 {
		p.queue(first)
	}
	return arrival, true
}

func (p *Planned) begin(c cycle) {
	dealer := &p.singles
	if c.page {
		dealer = &p.pages
	}
	mine := p.share.Has(dealer.dealt)
	persona, lane := p.personas[dealer.deal(p.personas)], p.lanes.Next()
	if !c.page {
		persona.Offsets = persona.Offsets[:1]
	}
	if mine {
		p.queue(visit{start: c.due, offsets: persona.Offsets, request: persona.First, lane: lane})
	}
}

func (p *Planned) queue(v visit) {
	at, _ := slices.BinarySearchFunc(p.visits, v.due(), func(other visit, due time.Duration) int { return int(min(1, max(-1, other.due()-due))) })
	p.visits = slices.Insert(p.visits, at, v)
}

// dealer picks personas by weight: in turn, or at random with a fixed seed.
type dealer struct {
	dealt  int64
	total  float64
	credit []float64
	random *rand.Rand
}

func newDealer(personas []load.Persona, random bool, seed uint64) dealer {
	d := dealer{credit: make([]float64, len(personas))}
	for _, persona := range personas {
		d.total += persona.Weight
	}
	if random {
		d.random = rand.New(rand.NewPCG(seed, 0))
	}
	return d
}

func (d *dealer) deal(personas []load.Persona) (chosen int) {
	d.dealt++
	if d.random != nil {
		for point := d.random.Float64() * d.total; chosen < len(personas)-1; chosen++ {
			if point -= personas[chosen].Weight; point < 0 {
				break
			}
		}
		return chosen
	}
	for i := range personas {
		if d.credit[i] += personas[i].Weight; d.credit[i] > d.credit[chosen] {
			chosen = i
		}
	}
	d.credit[chosen] -= d.total
	return chosen
}
