package engine

import (
	"cmp"
	"math"
	"time"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load/wire"
)

const (
	// renewGap spaces renewals to 200 a second, well under the 470 that use up the ports.
	renewGap = 5 * time.Millisecond
	// renewBurst is how much unused time renewals may make up for.
	renewBurst = 20 * renewGap
	// dialsPerTick keeps a backlog from opening a connection for each of its requests, when the
	// connections that exist would clear it sooner.
	dialsPerTick = 16
	// streak is how many requests in one release share a multiplexed connection, and so one write.
	streak = 32
	// flightBytes is what the engine itself holds for a request in flight.
	flightBytes = 256
)

// pool is the connection policy: which connection carries a request, and when one is opened or renewed.
type pool struct {
	run      *run
	spec     load.Spec
	protocol wire.Protocol
	traits   wire.Traits
	// floor is how many connections are used in turn, and share the most flights on one.
	floor, share int
	// streams is the capacity expected of a new connection.
	streams int

	links, turns list[link]
	// usable counts the links that are not draining, and opening those that take no flights yet.
	usable, opening int
	// streak counts the flights that the link at the front of turns has taken in a row.
	streak int

	// stagger walks over [0, 1) to spread the links' lifetimes.
	stagger     float64
	nextRenewal time.Duration
	dialTick    time.Duration
	dials       int
}

func newPool(run *run, spec load.Spec, protocol wire.Protocol) *pool {
	p := &pool{run: run, spec: spec, protocol: protocol, traits: protocol.Traits(), share: math.MaxInt}
	p.floor = cmp.Or(spec.Connections, spec.MinConnections)
	if spec.Connections > 0 && spec.Concurrency > 0 {
		p.share = (spec.Concurrency + spec.Connections - 1) / spec.Connections
	}
	p.streams = min(p.traits.Streams, p.share)
	return p
}

// pick returns the link for the next flight, or else what stands in its way.
func (p *pool) pick(now time.Duration) (*link, load.LimitCause) {
	next := p.turns.front()
	for next != nil && p.renew(next, now) {
		next = p.turns.front()
	}
	if next != nil && p.usable >= p.floor {
		return next, ""
	}
	if cause := p.mayDial(now); cause != "" {
		return next, cause
	}
	return p.open(now), ""
}

// assign puts f on the link that pick returned.
func (p *pool) assign(l *link, f *flight, now time.Duration) {
	l.carry(f, now)
	if p.spec.Renewal == load.RenewPerRequest {
		l.retire()
	}
	l.update()
	if l != p.turns.front() {
		p.streak = 0
	} else if p.streak++; p.streak == streak {
		p.rotate()
	}
}

// rotate ends the streak of the link whose turn it is.
func (p *pool) rotate() {
	if p.streak > 0 && p.turns.first != nil {
		p.turns.pushBack(p.turns.first)
	}
	p.streak = 0
}

// renew retires l if its time is up. The request that finds the pool short then opens another.
func (p *pool) renew(l *link, now time.Duration) bool {
	if p.spec.Renewal != load.RenewStaggered || now < l.renewAt || now < p.nextRenewal {
		return false
	}
	p.nextRenewal = max(p.nextRenewal, now-renewBurst) + renewGap
	l.retire()
	return true
}

func (p *pool) mayDial(now time.Duration) load.LimitCause {
	if now/tick != p.dialTick {
		p.dialTick, p.dials = now/tick, 0
	}
	// A multiplexed connection is replaced while it drains. Any other is busy until it has closed.
	open := p.usable
	if p.traits.Streams == 1 || p.spec.Renewal == load.RenewPerRequest {
		open = p.links.length
	}
	switch {
	case p.spec.Connections > 0 && open >= p.spec.Connections:
		return load.LimitConcurrency
	case p.links.length >= load.MaxConnections:
		return load.LimitPorts
	case p.spec.Connections == 0 && !p.hasMemoryFor(p.traits.ConnBytes):
		return load.LimitMemory
	case p.dials == dialsPerTick:
		return load.LimitCPU
	}
	return ""
}

// hasMemoryFor reports whether another flight and extra bytes fit in the memory bound. One always does.
func (p *pool) hasMemoryFor(extra int64) bool {
	flights := int64(p.run.flights.length)
	held := (flights + 1) * (p.traits.CallBytes + flightBytes)
	if extra > 0 {
		held += int64(p.links.length)*p.traits.ConnBytes + extra
	}
	return flights == 0 || held <= p.spec.MemoryBound
}

func (p *pool) open(now time.Duration) *link {
	_, p.stagger = math.Modf(p.stagger + math.Phi)
	l := &link{pool: p, capacity: p.streams, renewAt: now + time.Duration((0.5+p.stagger)*float64(p.spec.Lifetime))}
	l.inPool.member, l.inTurn.member = l, l
	p.links.pushBack(&l.inPool)
	p.usable++
	p.opening++
	p.dials++
	l.dial()
	return l
}

// needsAttention reports whether a connection's progress depends on other goroutines or a quick answer.
func (p *pool) needsAttention() bool {
	return p.opening > 0 || p.traits.OffLoop && p.links.length > 0
}

func (p *pool) close() {
	for l := p.links.front(); l != nil; l = p.links.front() {
		l.close()
	}
}
