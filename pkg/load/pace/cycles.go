package pace

import (
	"time"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
)

// piecesPerCurve straight lines follow a curve to within 0.1% of its height.
const piecesPerCurve = 64

// cycle is one turn of one agent.
type cycle struct {
	due  time.Duration
	page bool
}

// cycles says when the agents of a program start their cycles. They are spread evenly over the interval.
type cycles struct {
	program *load.Program
	// phase, which began at began, holds the segment.
	phase    int
	began    time.Duration
	segment  segment
	position float64
	// pageShare is the part of the segment's cycles that load pages, and owed what has built up towards the next.
	pageShare, owed float64
}

func (c *cycles) next() (cycle, bool) {
	for c.position >= c.segment.area()-slack {
		c.position = max(0, c.position-c.segment.area())
		if !c.advance() {
			return cycle{}, false
		}
	}
	next := cycle{due: c.segment.start}
	if c.position > 0 { // From a rate of zero, the start has no other answer.
		next.due = c.segment.timeAt(c.position)
	}
	c.position++
	if c.owed += c.pageShare; c.owed > 0.5 {
		next.page = true
		c.owed--
	}
	return next, true
}

func (c *cycles) advance() bool {
	start := c.segment.end
	if start-c.began == c.program.Phases[c.phase].Duration {
		if c.phase == len(c.program.Phases)-1 {
			return false
		}
		c.phase, c.began = c.phase+1, start
	}
	phase, elapsed := c.program.Phases[c.phase], start-c.began
	length := phase.Duration
	if phase.Curve == load.Sinusoidal {
		length = phase.Period
	}
	length = min(length/piecesPerCurve+1, phase.Duration-elapsed)
	from, to := phase.At(elapsed), phase.At(elapsed+length)
	seconds := c.program.Cycle.Seconds()
	c.segment = segment{start: start, end: start + length, from: from.Total() / seconds, to: to.Total() / seconds}
	if all := from.Total() + to.Total(); all > 0 {
		c.pageShare = (from.Pages + to.Pages) / all
	}
	return true
}
