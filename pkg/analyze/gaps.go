package analyze

import (
	"fmt"
	"slices"
	"time"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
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
	return slices.DeleteFunc(slices.Clone(g), func(each gap) bool { return each.slept == 0 }).during(from, to)
}

// blind reports whether what is known now may be out of date.
func (a *Analysis) blind() bool {
	_, found := a.gaps.during(a.now, a.now)
	return found
}

// judgeGaps reports whether the watching broke off at a time that the verdict depends on.
func (a *Analysis) judgeGaps(result *api.Result, t timing) bool {
	start := a.measured().start()
	hiding, found := a.gaps.sleepDuring(start, t.until.or(a.now))
	check := func(from, to time.Duration) {
		// What was not Ready when the SLA ran out has failed, whatever was missed later.
		if each, hides := a.gaps.during(from, to); hides && !found && (each.since <= t.from+a.run.SLA || t.until.reached && t.until.at < each.since) {
			hiding, found = each, true
		}
	}
	for _, s := range a.scaling.steps {
		check(s.decided, s.decided)
		check(s.reached[ready].or(a.now), s.reached[ready].or(a.now))
	}
	if a.rising() {
		check(a.clockStart(), a.firstDecision())
	}
	if change, unclaimed := a.scaling.unclaimed(); unclaimed {
		check(change.at, change.at+confirmWithin)
	}
	if i := slices.IndexFunc(a.gaps, func(each gap) bool { return !each.closed.reached }); i >= 0 && !a.cutShort() {
		check(a.now, a.now)
	}
	if found {
		a.conclude(result, api.Inconclusive, "Watching broke off at a time that matters.", api.Finding{
			Code: ObservationGap,
			Message: fmt.Sprintf("Nothing came from %s for %s, from %s into the load, so the scale-up cannot be timed. Run again on a steady connection.",
				hiding.source, spoken(hiding.closed.or(a.now)-hiding.since+hiding.slept), spoken(hiding.since-start)),
		})
	}
	return found
}
