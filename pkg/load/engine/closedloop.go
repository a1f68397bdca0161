package engine

import (
	"time"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load/pace"
)

const (
	// gatherFrom is the least number of requests in flight for which replies are gathered.
	gatherFrom = 16
	// goodBatch is enough single requests for one turn. A pause after it would only leave the server idle.
	goodBatch = 8
	minGather = 20 * time.Microsecond
	maxGather = tick / 2
	// briskReply is the age of the oldest request up to which a reply is expected at any moment.
	briskReply = 5 * tick
)

// closedLoop is the source whose next request is always due.
type closedLoop struct {
	shape load.Shape
	mix   *pace.Mix
	// batch counts the requests that have been started since the loop last looked for replies.
	batch int
}

func (c *closedLoop) Next() (pace.Arrival, bool) {
	c.batch++
	return pace.Arrival{Request: c.mix.Next()}, true
}

// at makes arrival due now, and reports false once the load is over.
func (c *closedLoop) at(arrival pace.Arrival, now time.Duration) (pace.Arrival, bool) {
	arrival.Due, arrival.Warmup = now, now < c.shape.Warmup
	return arrival, now < c.shape.Warmup+c.shape.Duration
}

// gather lets replies pile up while the server has plenty to do, so that one wake-up reads many.
// It waits for a part of the time that the oldest request has taken, so the server keeps a queue.
// That part can be greater where one write refills the queue.
func (r *run) gather(now time.Duration) {
	batch := r.closedLoop.batch
	r.closedLoop.batch = 0
	multiplexed := r.pools[0].traits.Streams > 1
	if r.flights.length < gatherFrom || !multiplexed && batch >= goodBatch {
		return
	}
	pause := (now - r.flights.front().started) / 4
	if multiplexed {
		pause *= 2
	}
	if pause = min(pause, maxGather); pause >= minGather {
		r.events.Pause(pause)
	}
}

func (r *run) repliesAreBrisk(now time.Duration) bool {
	oldest := r.flights.front()
	return oldest != nil && now-oldest.started < briskReply
}
