package engine

import (
	"context"
	"crypto/tls"
	"sync"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load/wire"
)

// speaking returns an engine like this one for another protocol. It has TLS sessions of its own,
// since a ticket from TCP is of no use to QUIC.
func (e *Engine) speaking(protocol load.Protocol) (*Engine, error) {
	spec := e.spec
	spec.Protocol = protocol
	return newUnbuilt(spec)
}

// lanes are the protocols of a load, in the order in which its arrivals count them.
func (e *Engine) lanes(program *load.Program) (protocols []wire.Protocol, err error) {
	if program == nil {
		return []wire.Protocol{e.protocol}, nil
	}
	for _, lane := range program.Lanes {
		other, err := e.speaking(lane.Protocol)
		if err == nil {
			err = other.build()
		}
		if err != nil {
			return nil, err
		}
		protocols = append(protocols, other.protocol)
	}
	return protocols, nil
}

// Probe sends the trial request in each of the HTTP protocols, and notes the certificates that it meets.
func (e *Engine) Probe(ctx context.Context, protocols []load.Protocol) []load.Offer {
	offers := make([]load.Offer, len(protocols))
	var probes sync.WaitGroup
	for i, protocol := range protocols {
		probes.Go(func() { offers[i] = e.probe(ctx, protocol) })
	}
	probes.Wait()
	return offers
}

func (e *Engine) probe(ctx context.Context, protocol load.Protocol) load.Offer {
	offer := load.Offer{Protocol: protocol}
	// A handshake runs on a goroutine of its own, which may outlast a trial that timed out.
	shown := make(chan tls.ConnectionState, 1)
	other, err := e.speaking(protocol)
	if err == nil && other.tls != nil {
		other.tls.VerifyConnection = func(state tls.ConnectionState) error {
			select {
			case shown <- state:
			default:
			}
			return nil
		}
	}
	if err == nil {
		defer other.Close()
		err = other.build()
	}
	if err != nil {
		offer.Trial = load.Trial{Class: load.Unreachable, Detail: err.Error()}
		return offer
	}
	if offer.Trial = other.Trial(ctx); len(shown) > 0 {
		for _, certificate := range (<-shown).PeerCertificates {
			offer.Chain = append(offer.Chain, certificate.Raw)
		}
	}
	return offer
}
