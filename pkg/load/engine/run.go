package engine

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load/loop"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load/pace"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load/wire"
)

const (
	never    = time.Duration(math.MaxInt64)
	thawTime = 200 * time.Millisecond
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
	addresses *addresses
	events    *loop.Loop
	// pools has one for each lane.
	pools    []*pool
	accounts accounts
	activity load.Activity

	source pace.Source
	// closedLoop is set if that is the source.
	closedLoop *closedLoop
	epoch      time.Time
	// length is how long the run lasts even if its last request is over sooner.
	length time.Duration
	// stopped is when the run was cancelled.
	stopped time.Duration
	// thawed, if not zero, is when requests may time out again.
	thawed time.Duration

	next pace.Arrival
	more bool
	// obstacle is what last kept a request from starting. A ceiling last did so at heldAt.
	obstacle load.LimitCause
	heldAt   time.Duration

	// flights are in the order of their deadlines. again are those that need another connection.
	flights, again, spare list[flight]
}

func (e *Engine) newRun(spec load.Spec, lanes []wire.Protocol, source pace.Source, accounts accounts) (*run, error) {
	events, err := e.newLoop()
	if err != nil {
		return nil, err
	}
	r := &run{spec: spec, addresses: e.addresses, events: events, source: source, accounts: accounts}
	r.stopped, r.heldAt = never, -1
	for i, protocol := range lanes {
		own := spec
		if spec.Connections > 0 {
			own.Connections = max(1, load.Share{Index: i, Of: len(lanes)}.Count(spec.Connections))
		}
		r.pools = append(r.pools, newPool(r, own, protocol))
	}
	return r, nil
}

func (r *run) now() time.Duration { return time.Since(r.epoch) }

// execute returns once every request that was due has met its fate.
func (r *run) execute(ctx context.Context) {
	defer r.events.Close()
	for _, pool := range r.pools {
		defer pool.close()
	}
	r.epoch = time.Now()
	if ctx.Err() != nil {
		return
	}
	defer context.AfterFunc(ctx, func() {
		at := r.now()
		r.events.Post(func() { r.stopped, r.length = at, 0 })
	})()
	r.advance()
	for {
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
			wake = min(wake, max(roundUp(oldest.started+r.spec.Timeout), r.thawed))
		}
		wake = min(wake, r.accounts.poll(now, r.flights.length, r.activity))
		r.addresses.keepFresh()
		if r.closedLoop != nil && wake > now {
			r.gather(now)
		}
		r.await(wake)
	}
}

// await takes in replies, until wake at the latest, and then times out the requests that had none.
func (r *run) await(wake time.Duration) {
	// Whatever came before this moment will have been read.
	before := r.now()
	switch calm := !slices.ContainsFunc(r.pools, (*pool).needsAttention) && r.again.length == 0; {
	case calm && r.more && r.next.Due > before && r.next.Due <= before+tick:
		// No request waits for a reply, so the replies can wait for the next release.
		r.events.Doze(wake - before)
	case calm && r.closedLoop != nil && wake > before+tick && r.repliesAreBrisk(before):
		r.events.Expect()
	default:
		r.events.Wait(wake - before)
	}
	now := r.now()
	switch {
	case now < r.thawed:
	case r.thawed == 0 && now-wake > load.LateAfter:
		// The generator was frozen. Its other goroutines need a moment to hand over what came meanwhile.
		r.thawed = now + thawTime
	default:
		r.thawed = 0
		r.expire(before)
	}
}

func (r *run) expire(now time.Duration) {
	for f := r.flights.front(); f != nil && now-f.started >= r.spec.Timeout; f = r.flights.front() {
		f.timeOut()
	}
}
