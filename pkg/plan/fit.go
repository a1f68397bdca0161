package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
)

// The ways in which a target can differ from what a plan needs.
const (
	ProtocolNotOffered   api.Code = "ProtocolNotOffered"
	DecryptStateMismatch api.Code = "DecryptStateMismatch"
)

// Protocols are those that the load is to go by.
func (c *Compiled) Protocols() (protocols []load.Protocol) {
	for _, lane := range c.Program.Lanes {
		protocols = append(protocols, lane.Protocol)
	}
	return protocols
}

// Fit holds the load against the offers of a probe, at least one of which was spoken. It returns what
// stands in the way, or under Adapt changes the load to what the target offers.
func (o Order) Fit(c *Compiled, offers []load.Offer) (obstacles []api.Finding) {
	differs := func(code api.Code, adaptation, message string) {
		if o.Adapt {
			c.adapt("%s", adaptation)
			return
		}
		obstacles = append(obstacles, api.Finding{Code: code, Message: message, Fix: "--adapt   # the same shape on what the target offers, marked as adapted"})
	}
	var lanes []load.Lane
	var missing []load.Offer
	for _, lane := range c.Program.Lanes {
		if i := slices.IndexFunc(offers, func(offer load.Offer) bool { return offer.Protocol == lane.Protocol && !offer.Spoken() }); i >= 0 {
			missing = append(missing, offers[i])
		} else {
			lanes = append(lanes, lane)
		}
	}
	if lanes == nil {
		lanes = []load.Lane{{Protocol: offers[slices.IndexFunc(offers, load.Offer.Spoken)].Protocol, Share: 1}}
	}
	for _, offer := range missing {
		name := ProtocolName(offer.Protocol)
		differs(ProtocolNotOffered, fmt.Sprintf("%s in place of %s", LaneNames(lanes), name),
			fmt.Sprintf("The plan sends %s, which the target does not speak: %s.", name, cmp.Or(offer.Trial.Detail, string(offer.Trial.Class))))
	}
	if o.Adapt {
		c.Program.Lanes = lanes
	}

	used := slices.DeleteFunc(slices.Clone(offers), func(offer load.Offer) bool {
		return !offer.Spoken() || !slices.ContainsFunc(lanes, func(lane load.Lane) bool { return lane.Protocol == offer.Protocol })
	})
	if !*o.Plan.TLSSessionReuse && len(used) > 0 && used[0].Chain == nil {
		differs(ProtocolNotOffered, "new connections with no TLS handshake", "The plan makes a TLS handshake for every request, and the URL has no TLS.")
	}
	state, err := o.Origin.state(used)
	c.Header.DecryptState = string(state)
	switch needed := o.Plan.DecryptState; {
	case needed == AnyState || needed == state:
	case err != nil:
		differs(DecryptStateMismatch, fmt.Sprintf("an unknown decrypt state in place of %s", needed),
			fmt.Sprintf("The plan needs %s, and the state is unknown: %v.", needed, err))
	default:
		whose := map[State]string{DecryptOn: "is not the origin's", DecryptOff: "is the origin's own"}[state]
		differs(DecryptStateMismatch, fmt.Sprintf("%s in place of %s", state, needed),
			fmt.Sprintf("The plan needs %s, and the path is %s: the certificate that was seen %s.", needed, state, whose))
	}
	return obstacles
}

// LaneNames is the protocols as "h2+h3".
func LaneNames(lanes []load.Lane) string {
	names := make([]string, len(lanes))
	for i, lane := range lanes {
		names[i] = ProtocolName(lane.Protocol)
	}
	return strings.Join(names, "+")
}
