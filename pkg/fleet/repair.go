package fleet

import (
	"maps"
	"slices"
	"time"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/agent"
)

// repairLimit is how long lines that are missing are waited for.
const repairLimit = 15 * time.Second

// sequence puts a generator's lines in order, each once. The kubelet serves only the newest file of a
// log, so lines go missing if it rotates while nobody follows; the agent is then asked to repeat them.
type sequence struct {
	last int64
	// ahead are the lines beyond a hole, which was met at since.
	ahead map[int64]agent.Line
	since time.Duration
}

// add returns the lines that are now due, and the number from which to ask for a repeat, if not zero.
func (s *sequence) add(now time.Duration, line agent.Line) (due []agent.Line, repeatFrom int64) {
	if line.Number > s.last {
		if len(s.ahead) == 0 {
			if s.ahead, s.since = map[int64]agent.Line{}, now; line.Number > s.last+1 {
				repeatFrom = s.last + 1
			}
		}
		s.ahead[line.Number] = line
	}
	for next, found := s.ahead[s.last+1]; found; next, found = s.ahead[s.last+1] {
		due, s.last = append(due, next), next.Number
		delete(s.ahead, s.last)
	}
	if now-s.since > repairLimit {
		due = append(due, s.giveUp()...)
	}
	return due, repeatFrom
}

// giveUp returns the lines beyond a hole that will not be filled.
func (s *sequence) giveUp() (due []agent.Line) {
	for _, number := range slices.Sorted(maps.Keys(s.ahead)) {
		due, s.last = append(due, s.ahead[number]), number
	}
	s.ahead = nil
	return due
}
