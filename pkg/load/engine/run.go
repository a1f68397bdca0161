package engine

import (
	"context"
	"time"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load/loop"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load/pace"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load/wire"
)

const (
	// releaseBatch is how many requests are started before replies are looked at again.
	releaseBatch = 256
	// stopGrace is how long requests that were due before a cancellation may still wait to start.
	stopGrace = 100 * time.Millisecond
	never     = time.Duration(1<<63 - 1)
)

// accounts is told the fate of every request.
type accounts interface {
	ended(f *flight, outcome wire.Outcome, now time.Duration)
	unsent(arrival pace.Arrival, cause load.LimitCause)
	// poll is called on every turn of the loop, and returns when it next must be.
	poll(now time.Duration, inFlight int, activity load.Activity) time.Duration
}

// run is one pass through a source of arrivals. A request that cannot start yet stays in the source,
// so a backlog takes no memory.
type run struct {
	spec      load.Spec
	protocol  wire.Protocol
	addresses *addresses
	events    *loop.Loop
	pool      *pool
	accounts  accounts
	activity  load.Activity

	source pace.Source
	// closedLoop is set if that is the source.
	closedLoop *closedLoop
	epoch      time.Time
	// length is how long the run lasts even if its last request is over sooner.
	length time.Duration
	// stopped is when the run was cancelled.
	stopped time.Duration

	next pace.Arrival
	more bool
	// obstacle is what last kept a request from starting. A ceiling last did so at heldAt.
	obstacle load.LimitCause
	heldAt   time.Duration

	// flights are in the order of their deadlines. again are those that need another connection.
	flights, again, spare list[flight]
}

func (e *Engine) newRun(spec load.Spec, protocol wire.Protocol, source pace.Source, accounts accounts) (*run, error) {
	events, err := e.newLoop()
	if err != nil {
		return nil, err
	}
	r := &run{spec: spec, protocol: protocol, addresses: e.addresses, events: events, source: source, accounts: accounts}
	r.stopped, r.heldAt = never, -1
	r.pool = newPool(r, spec)
	return r, nil
}

func (r *run) now() time.Duration { return time.Since(r.epoch) }

// execute returns once every request that was due has met its fate.
func (r *run) execute(ctx context.Context) {
	defer r.events.Close()
	defer r.pool.close()
	r.epoch = time.Now()
	if ctx.Err() != nil {
		return
	}
	defer context.AfterFunc(ctx, func() {
		at := r.now()
		r.events.Post(func() { r.stopped, r.length = at, 0 })
	})()
	r.next, r.more = r.source.Next()
	// polled is a time up to which every reply has been read. A request is only timed out by it, so
	// that a generator that was frozen does not blame the server for replies it has yet to read.
	for polled := time.Duration(0); ; {
		r.expire(polled)
		wake := r.release()
		r.events.Flush()
		now := r.now()
		if !r.more && r.flights.length == 0 {
			if now >= r.length {
				return
			}
			wake = r.length
		}
		if oldest := r.flights.front(); oldest != nil {
			wake = min(wake, roundUp(oldest.started+r.spec.Timeout))
		}
		wake = min(wake, r.accounts.poll(now, r.flights.length, r.activity))
		r.addresses.keepFresh()
		if r.closedLoop != nil && wake > now {
			r.gather(now)
		}
		polled = r.now()
		r.events.Wait(wake - polled)
	}
}

func (r *run) expire(now time.Duration) {
	for f := r.flights.front(); f != nil && now-f.started >= r.spec.Timeout; f = r.flights.front() {
		f.timeOut()
	}
}

// release starts the requests that are due, and returns when it next has something to do.
func (r *run) release() time.Duration {
	defer r.pool.rotate()
	now := r.now()
	for f := r.again.front(); f != nil; f = r.again.front() {
		link, _ := r.pool.pick(now)
		if link == nil {
			break
		}
		r.pool.assign(link, f, now)
	}
	// Requests that fall due within a tick wait for its end, so that they share a wake-up and a write.
	horizon := now / tick * tick
	for range releaseBatch {
		if r.closedLoop != nil {
			r.next, r.more = r.closedLoop.at(r.next, now)
			horizon = now
		}
		if r.more = r.more && r.next.Due < r.stopped; !r.more {
			break
		}
		if r.next.Due > horizon {
			return r.wakeFor(roundUp(r.next.Due), now)
		}
		if !r.startNext(now) {
			return roundUp(now + 1)
		}
		r.next, r.more = r.source.Next()
		if r.pool.traits.Streams == 1 {
			// Each request was a system call, so the clock has moved on.
			now = r.now()
		}
	}
	if r.more {
		return now
	}
	return r.wakeFor(never, now)
}

// wakeFor is due, or the next tick if flights are waiting to go again.
func (r *run) wakeFor(due, now time.Duration) time.Duration {
	if r.again.length > 0 {
		return roundUp(now + 1)
	}
	return due
}

// startNext starts the next request or gives it up, and reports false if it must wait.
func (r *run) startNext(now time.Duration) bool {
	held := r.next.Due <= r.heldAt && r.closedLoop == nil
	if now-r.next.Due >= r.spec.Timeout || now-stopGrace >= r.stopped {
		cause := load.LimitCPU
		if held && now-r.heldAt < load.LateAfter {
			cause = r.obstacle
		}
		r.accounts.unsent(r.next, cause)
		return true
	}
	link, obstacle := r.admit(now)
	if link == nil {
		if obstacle != load.LimitCPU {
			r.obstacle, r.heldAt = obstacle, now
		}
		return false
	}
	f := r.spare.front()
	if f == nil {
		f = new(flight)
	}
	f.byAge.leave()
	*f = flight{Arrival: r.next, run: r, started: now, lateness: now - max(r.next.Due, r.heldAt)}
	f.byAge.member, f.atLink.member = f, f
	if held {
		r.activity.Queued++
	}
	r.flights.pushBack(&f.byAge)
	r.pool.assign(link, f, now)
	return true
}

func (r *run) admit(now time.Duration) (*link, load.LimitCause) {
	if r.spec.Concurrency > 0 && r.flights.length >= r.spec.Concurrency {
		return nil, load.LimitConcurrency
	}
	if !r.pool.hasMemoryFor(0) {
		return nil, load.LimitMemory
	}
	return r.pool.pick(now)
}

func roundUp(at time.Duration) time.Duration { return (at + tick - 1) / tick * tick }
