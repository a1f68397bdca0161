package agent

import (
	"context"
	"slices"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
)

// probe tries the wanted protocols and, if the target speaks none of them, the others.
// The line's Trial is the one that says most about the request itself.
func (g *Generator) probe(ctx context.Context, wanted []load.Protocol) Line {
	offers := g.engine.Probe(ctx, wanted)
	if !slices.ContainsFunc(offers, load.Offer.Spoken) {
		others := slices.DeleteFunc([]load.Protocol{load.HTTP2, load.HTTP1, load.HTTP3}, func(p load.Protocol) bool { return slices.Contains(wanted, p) })
		offers = append(offers, g.engine.Probe(ctx, others)...)
	}
	telling := func(offer load.Offer) int {
		switch {
		case offer.Trial.Class == load.Status:
			return 3
		case offer.Spoken():
			return 2
		case offer.Protocol == load.HTTP1:
			return 1
		}
		return 0
	}
	best := slices.MaxFunc(offers, func(x, y load.Offer) int { return telling(x) - telling(y) })
	return Line{Offers: offers, Trial: &best.Trial}
}
