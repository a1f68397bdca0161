package engine

import (
	"time"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
)

const (
	// tick is the grain of a schedule. Waking up costs more than sending does, so the requests of one
	// tick share a wake-up and a write.
	tick = time.Millisecond
	// releaseBatch is how many requests are started before replies are looked at again.
	releaseBatch = 256
	// stopGrace is how long requests that were due before a cancellation may still wait to start.
	stopGrace = 100 * time.Millisecond
)

// release starts the requests that are due, and returns when it next has something to do.
func (r *run) release() time.Duration {
	defer r.rotate()
	now := r.now()
	for f := r.again.front(); f != nil; f = r.again.front() {
		link, _ := r.pools[f.Lane].pick(now)
		if link == nil {
			break
		}
		link.pool.assign(link, f, now)
	}
	for range releaseBatch {
		if r.closedLoop != nil {
			r.next, r.more = r.closedLoop.at(r.next, now)
		}
		if r.more = r.more && r.next.Due < r.stopped; !r.more {
			break
		}
		if r.next.Due > now {
			return r.wakeFor(r.next.Due, now)
		}
		if !r.startNext(now) {
			if r.closedLoop != nil && r.heldAt == now {
				// Only the end of a request makes room, and no backlog grows meanwhile.
				return r.wakeFor(never, now)
			}
			return roundUp(now + 1)
		}
		r.advance()
		if r.pools[0].traits.Streams == 1 {
			// Each request was a system call, so the clock has moved on.
			now = r.now()
		}
	}
	if r.more {
		return now
	}
	return r.wakeFor(never, now)
}

func (r *run) rotate() {
	for _, pool := range r.pools {
		pool.rotate()
	}
}

func (r *run) advance() {
	r.next, r.more = r.source.Next()
	r.next.Due = r.next.Due.Round(tick)
}

// wakeFor is due, or the next tick if flights are waiting to go again.
func (r *run) wakeFor(due, now time.Duration) time.Duration {
	if r.again.length > 0 {
		return min(due, roundUp(now+1))
	}
	return due
}

// startNext starts the next request or gives it up, and reports false if it must wait.
func (r *run) startNext(now time.Duration) bool {
	held := r.next.Due <= r.heldAt && r.closedLoop == nil
	if now-r.next.Due >= r.spec.Timeout || now-stopGrace >= r.stopped {
		// The cause is what took the greater part of its wait.
		cause := load.LimitCPU
		if held && r.heldAt-r.next.Due >= now-r.heldAt {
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
	link.pool.assign(link, f, now)
	return true
}

func (r *run) admit(now time.Duration) (*link, load.LimitCause) {
	if r.spec.Concurrency > 0 && r.flights.length >= r.spec.Concurrency {
		return nil, load.LimitConcurrency
	}
	pool := r.pools[r.next.Lane]
	if !pool.hasMemoryFor(0) {
		return nil, load.LimitMemory
	}
	return pool.pick(now)
}

func roundUp(at time.Duration) time.Duration { return (at + tick - 1) / tick * tick }
