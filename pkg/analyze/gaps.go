package analyze

import (
	"slices"
	"time"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/record"
)

// replayTime is how long after a gap closes the events that it held back may still be arriving.
const replayTime = 1500 * time.Millisecond

type gap struct {
	source string
	since  time.Duration
	closed moment
	slept  time.Duration
}

type gaps []gap

func (g *gaps) add(now time.Duration, event *record.Gap) {
	i := slices.IndexFunc(*g, func(each gap) bool { return each.source == event.Source && !each.closed.reached })
	if i < 0 {
		i = len(*g)
		*g = append(*g, gap{source: event.Source, since: event.Since})
	}
	if (*g)[i].slept += event.Slept; !event.Open {
		(*g)[i].closed.reach(now)
	}
}

// during returns a gap because of which something seen between from and to may have happened earlier.
func (g gaps) during(from, to time.Duration) (gap, bool) {
	for _, each := range g {
		if each.since <= to && (!each.closed.reached || from <= each.closed.at+replayTime) {
			return each, true
		}
	}
	return gap{}, false
}

// sleepDuring returns a gap that makes every span across it too short.
func (g gaps) sleepDuring(from, to time.Duration) (gap, bool) {
	return gaps(slices.DeleteFunc(slices.Clone(g), func(each gap) bool { return each.slept == 0 })).during(from, to)
}

// blind reports whether what is known now may be out of date.
func (a *Analysis) blind() bool {
	_, found := a.gaps.during(a.now, a.now)
	return found
}
