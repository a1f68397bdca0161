package plan

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
)

// The most personas that a run may have.
const (
	MaxSynthetic = 20
	MaxCloned    = 10
)

const clonedShare = 0.7

// Kind is the archetype of a synthetic persona, or Cloned.
type Kind string

// The kinds.
const (
	Skin    Kind = "skin"
	Mock    Kind = "mock"
	HAR     Kind = "har"
	RealApp Kind = "real_app"
	Cloned  Kind = "cloned"
)

// Kinds lists them all.
func Kinds() []Kind { return []Kind{Skin, Mock, HAR, RealApp, Cloned} }

// Persona is a kind of visit to the target: a page, then its sub-resources.
type Persona struct {
	Name     string
	Kind     Kind
	Requests []load.Request
	// Offsets is nil unless the requests come from a trace.
	Offsets []time.Duration
}

// CheckNewest reports whether the last of the personas can join those before it.
func CheckNewest(personas []Persona) error {
	newest, earlier := personas[len(personas)-1], personas[:len(personas)-1]
	cloned := len(slices.DeleteFunc(slices.Clone(personas), func(p Persona) bool { return p.Kind != Cloned }))
	switch {
	case slices.ContainsFunc(earlier, func(p Persona) bool { return p.Name == newest.Name }):
		return errors.New("its name is taken by an earlier one")
	case cloned > MaxCloned || len(personas)-cloned > MaxSynthetic:
		return fmt.Errorf("there may be up to %d synthetic personas and %d cloned ones", MaxSynthetic, MaxCloned)
	default:
		return nil
	}
}

// with returns the requests with the headers that the user gave for all. Those replace what a trace recorded.
func (p Persona) with(common []load.Header) []load.Request {
	requests := slices.Clone(p.Requests)
	for i, request := range requests {
		requests[i].Headers = slices.DeleteFunc(slices.Clone(request.Headers), func(own load.Header) bool {
			return p.Offsets != nil && slices.ContainsFunc(common, func(given load.Header) bool { return given.Is(own.Name) })
		})
	}
	return load.Complete(requests, common, load.HTTP1)
}

func (m PersonaMix) share(kind Kind) float64 {
	if kind == Cloned {
		return m.ClonedWeight
	}
	return m.SyntheticWeight * map[Kind]float64{
		Skin: m.Archetypes.Skin, Mock: m.Archetypes.Mock, HAR: m.Archetypes.HAR, RealApp: m.Archetypes.RealApp,
	}[kind]
}

// cast returns the personas that the plan uses, and their weights.
func (l Load) cast(personas []Persona) (cast []Persona, weights []float64) {
	cast = slices.DeleteFunc(slices.Clone(personas), func(p Persona) bool {
		if l.Strategy == ReplayOnly {
			return p.Offsets == nil
		}
		return l.PersonaMix.share(p.Kind) == 0
	})
	switch l.Strategy {
	case RoundRobinFirst5, PinnedFirst5:
		cast = cast[:min(len(cast), 5)]
	case WeightedTop10:
		cast = cast[:min(len(cast), 10)]
	}
	ofKind, synthetic := map[Kind]float64{}, 0.0
	for _, persona := range cast {
		if ofKind[persona.Kind]++; ofKind[persona.Kind] == 1 && persona.Kind != Cloned {
			synthetic += l.PersonaMix.share(persona.Kind)
		}
	}
	for rank, persona := range cast {
		weight := l.PersonaMix.share(persona.Kind) / ofKind[persona.Kind]
		if persona.Kind != Cloned { // The share of a missing archetype stays with the synthetic personas.
			weight *= l.PersonaMix.SyntheticWeight / synthetic
		}
		switch l.Strategy {
		case ReplayOnly, PinnedFirst5:
			weight = 1
		case WeightedTop10:
			weight /= float64(rank + 1)
		}
		weights = append(weights, weight)
	}
	return cast, weights
}

// lacks says which personas a plan that is about the mix still needs, or nothing.
func (p Plan) lacks(cast []Persona) string {
	if p.Strategy == ReplayOnly {
		return ""
	}
	has := func(kind Kind) bool {
		return slices.ContainsFunc(cast, func(persona Persona) bool { return persona.Kind == kind })
	}
	var missing []string
	switch mix := p.PersonaMix; {
	case mix.ClonedWeight > 0:
		if !has(Cloned) {
			missing = append(missing, "a cloned persona")
		}
		if mix.SyntheticWeight > 0 && !slices.ContainsFunc(cast, func(persona Persona) bool { return persona.Kind != Cloned }) {
			missing = append(missing, "a synthetic persona")
		}
	case p.category() == "MIX":
		for _, kind := range Kinds() {
			if mix.share(kind) > 0 && !has(kind) {
				missing = append(missing, fmt.Sprintf("a persona of archetype %s", kind))
			}
		}
	}
	return strings.Join(missing, ", ")
}
