package engine

import (
	"context"
	"time"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load/wire"
)

// link is one connection of the pool, from the dial on. A connection is only ever opened for a
// request, which shares its fate: a refusal is then a failure, as it is for the workload's real clients.
type link struct {
	pool *pool
	// conn is nil while dialling.
	conn       wire.Conn
	cancelDial context.CancelFunc
	// capacity is how many flights it takes at once: a guess, until allowed is set.
	capacity int
	allowed  bool
	// draining links take no more flights, and close with their last.
	draining, closed bool
	renewAt          time.Duration

	// waiting flights go out once the connection is ready. sent ones await their replies.
	waiting, sent list[flight]
	// inPool is its place among all links, and inTurn among those that have room.
	inPool, inTurn node[link]
}

func (l *link) dial() {
	run := l.pool.run
	ctx, cancel := context.WithCancel(context.Background())
	l.cancelDial = cancel
	go func() {
		conn, err := l.pool.protocol.Dial(ctx, run.addresses.next())
		if !run.events.Post(func() { l.dialled(conn, err) }) && err == nil {
			conn.Close()
		}
	}()
}

func (l *link) dialled(conn wire.Conn, err error) {
	run := l.pool.run
	l.cancelDial()
	switch {
	case err != nil:
		l.Lost(wire.Broken(err))
	case l.closed:
		conn.Close()
	default:
		l.conn = conn
		if err := conn.Start(run.events, l); err != nil {
			l.Lost(wire.Broken(err))
			return
		}
		run.activity.Connections++
		run.addresses.answered(conn.RemoteAddr())
	}
}

func (l *link) load() int { return l.waiting.length + l.sent.length }

func (l *link) carry(f *flight, now time.Duration) {
	f.link = l
	if !l.allowed {
		l.waiting.pushBack(&f.atLink)
		return
	}
	l.sent.pushBack(&f.atLink)
	f.sent, f.sentAt = true, now
	f.stream = l.conn.Send(f)
}

// Allow implements wire.Owner.
func (l *link) Allow(calls int) {
	l.capacity = min(calls, l.pool.share)
	if calls == 0 && !l.allowed {
		// Another connection would be told the same, so the flights wait on this one.
		l.capacity = l.pool.streams
		return
	}
	if !l.allowed {
		l.allowed = true
		l.pool.opening--
	}
	l.pool.streams = max(1, l.capacity)
	for f := l.waiting.front(); f != nil; f = l.waiting.front() {
		if l.sent.length < l.capacity {
			l.carry(f, l.pool.run.now())
		} else {
			f.requeue()
		}
	}
	l.update()
}

// Full implements wire.Owner.
func (l *link) Full() { l.capacity = 0 }

// Drain implements wire.Owner.
func (l *link) Drain() {
	l.retire()
	for f := l.waiting.front(); f != nil; f = l.waiting.front() {
		f.Finish(wire.TurnedAway())
	}
}

// Lost implements wire.Owner.
func (l *link) Lost(outcome wire.Outcome) {
	l.retire()
	for _, flights := range []*list[flight]{&l.sent, &l.waiting} {
		for f := flights.front(); f != nil; f = flights.front() {
			f.Finish(outcome)
		}
	}
}

func (l *link) retire() {
	if !l.draining {
		l.draining = true
		l.pool.usable--
	}
	l.update()
}

// update gives the link a turn if it has room, and closes it once it is of no more use.
func (l *link) update() {
	switch {
	case l.load() == 0 && !l.draining && !l.allowed:
		// Every flight that waited for it has timed out.
		l.retire()
	case l.load() == 0 && l.draining:
		l.close()
	case l.draining || l.load() >= l.capacity:
		l.inTurn.leave()
	case l.inTurn.in == nil:
		l.pool.turns.pushBack(&l.inTurn)
	}
}

func (l *link) close() {
	if l.closed {
		return
	}
	l.closed = true
	if !l.allowed {
		l.pool.opening--
	}
	l.inTurn.leave()
	l.inPool.leave()
	l.cancelDial()
	if l.conn != nil {
		l.conn.Close()
	}
}
