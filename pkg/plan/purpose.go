package plan

import (
	"errors"
	"slices"
	"time"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
)

// Purpose is what a plan measures beyond its traffic. It follows from the shape, and names phases by their index.
type Purpose struct {
	// Stages are three or more rising loads in a row, which look for a knee.
	Stages []int  `json:"stages,omitempty"`
	Burst  *Burst `json:"burst,omitempty"`
	// Soak is the long phase over which drift is measured.
	Soak *int `json:"soak,omitempty"`
}

// Burst is a steady load, at least twice that, and then at most half of the peak again.
type Burst struct {
	Baseline int `json:"baseline"`
	// Peak is the last phase that ends at the highest load.
	Peak int `json:"peak"`
}

// soakFrom is how long a phase outside the SOAK category must be for its drift to be measured.
const soakFrom = 2 * time.Hour

// Purpose works out what the plan measures.
func (p Plan) Purpose() (purpose Purpose) {
	phases := p.Outline().Phases
	level := func(i int) float64 { return phases[i].At(phases[i].Duration).Total() }
	var rising []int
	peak, longest := 0, 0
	for i, phase := range phases {
		if level(i) >= level(peak) {
			peak = i
		}
		if phase.Duration > phases[longest].Duration {
			longest = i
		}
		if !phase.Flat() || level(i) == 0 {
			continue
		}
		if len(rising) > 0 && level(i) <= level(rising[len(rising)-1]) {
			rising = nil
		}
		if rising = append(rising, i); len(rising) >= max(3, len(purpose.Stages)) {
			purpose.Stages = rising
		}
	}
	calm := func(phase load.Phase) bool {
		return phase.Flat() && phase.To.Total() > 0 && phase.To.Total() <= level(peak)/2
	}
	if baseline := slices.IndexFunc(phases[:peak], calm); baseline >= 0 && slices.ContainsFunc(phases[peak+1:], calm) {
		purpose.Burst = &Burst{Baseline: baseline, Peak: peak}
	}
	if soak := phases[longest]; p.Strategy != ReplayOnly && (soak.Flat() || soak.Curve == load.Sinusoidal) && (p.category() == "SOAK" || soak.Duration >= soakFrom) {
		purpose.Soak = &longest
	}
	return purpose
}

// FindsCapacity reports whether the plan's knee is one that other plans can be relative to.
// Without session reuse, it is a knee of handshakes.
func (p Plan) FindsCapacity() bool { return *p.TLSSessionReuse && p.Purpose().Stages != nil }

// Overloads reports whether the plan is meant to take the target past what it can serve.
func (p Plan) Overloads() bool {
	purpose := p.Purpose()
	return purpose.Stages != nil || purpose.Burst != nil || p.category() == "STR" ||
		slices.ContainsFunc(p.Phases, func(phase Phase) bool { return phase.Overload })
}

// Check reports whether a purpose that was recorded fits a program of so many phases.
func (p Purpose) Check(phases int) error {
	named := slices.Clone(p.Stages)
	if p.Burst != nil {
		named = append(named, p.Burst.Baseline, p.Burst.Peak)
	}
	if p.Soak != nil {
		named = append(named, *p.Soak)
	}
	if slices.ContainsFunc(named, func(i int) bool { return i < 0 || i >= phases }) || p.Stages != nil && len(p.Stages) == 0 {
		return errors.New("the plan's purpose names a phase that it lacks")
	}
	return nil
}
