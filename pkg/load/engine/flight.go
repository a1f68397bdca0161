package engine

import (
	"errors"
	"time"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load/pace"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load/wire"
)

// maxResends ends the chase after a server that turns a request away again and again.
const maxResends = 3

var (
	errNoConnection = errors.New("no connection was made before the timeout")
	errNoReply      = errors.New("no complete reply came before the timeout")
)

// flight is one request, from when it is started until its fate is known.
type flight struct {
	pace.Arrival
	run *run
	// lateness is the generator's own delay in starting it. The timeout counts from started.
	lateness, started time.Duration
	resends           int

	// link is nil while the flight waits to go again.
	link *link
	// sent says whether the link's connection has it, since sentAt and as stream.
	sent   bool
	sentAt time.Duration
	stream uint32

	// byAge is its place among all flights, or among the spare ones. atLink is its place in a list
	// of its link, or among those that wait to go again.
	byAge, atLink node[flight]
}

// Request implements wire.Call.
func (f *flight) Request() int { return f.Arrival.Request }

// Finish implements wire.Call.
func (f *flight) Finish(outcome wire.Outcome) {
	if outcome.Unprocessed && (outcome.Handover || f.resends < maxResends) {
		if !outcome.Handover {
			f.resends++
		}
		if f.sent {
			f.run.activity.Resent++
		}
		f.requeue()
		return
	}
	f.detach()
	f.run.accounts.ended(f, outcome, f.run.now()-f.run.events.Waited())
	f.run.spare.pushBack(&f.byAge)
}

// requeue has the flight wait for another connection.
func (f *flight) requeue() {
	f.detach()
	f.sent = false
	f.run.again.pushBack(&f.atLink)
}

func (f *flight) detach() {
	f.atLink.leave()
	if link := f.link; link != nil {
		f.link = nil
		link.update()
	}
}

func (f *flight) timeOut() {
	outcome := wire.Outcome{Class: load.Timeout, Err: errNoConnection}
	if f.sent {
		outcome.Err = errNoReply
		f.link.conn.Cancel(f.stream)
	}
	f.Finish(outcome)
}
