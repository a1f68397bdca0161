package fleet

import "time"

// clockWindow is how long a sample counts, at least: the two clocks drift apart.
const clockWindow = 5 * time.Minute

// clock estimates a generator's offset from the recording's clock. A line can only arrive late,
// so the least of arrival minus sending time is the best estimate.
type clock struct {
	offset time.Duration
	// roundTrip is the quickest that a request for the log was answered. The one-way delay that is
	// still in the offset is less than that.
	roundTrip time.Duration

	known             bool
	current, previous time.Duration
	windowEnds        time.Duration
}

func (c *clock) addRoundTrip(took time.Duration) {
	if c.roundTrip == 0 || took < c.roundTrip {
		c.roundTrip = took
	}
}

// add reports whether the offset has moved by a millisecond or more.
func (c *clock) add(arrived, sent time.Duration) bool {
	sample := arrived - sent
	switch {
	case !c.known:
		c.previous, c.current, c.windowEnds = sample, sample, arrived+clockWindow
	case arrived >= c.windowEnds:
		c.previous, c.current, c.windowEnds = c.current, sample, arrived+clockWindow
	default:
		c.current = min(c.current, sample)
	}
	best := min(c.previous, c.current)
	if c.known && (best-c.offset).Abs() < time.Millisecond {
		return false
	}
	c.known, c.offset = true, best
	return true
}
