package schedule

import (
	"cmp"
	"time"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/kube"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/run"
)

// slot decides when one validation runs, from what it is told of the validation and the time.
type slot struct {
	digest    string
	suspended bool
	lastStart time.Time
	// owed is why a run is due whatever the time, or run.Asked if none is.
	owed run.Cause
	// changing is set for the one look at which the spec differs from the look before:
	// an editor may be halfway through saving it.
	changing bool
}

// digestOf leaves out suspend, which is no edit of what is run.
func digestOf(m run.Manifest) string {
	spec := m.Spec
	spec.Suspend = false
	return kube.Digest(spec) + kube.Digest(m.Problems) + string(m.UID)
}

// newSlot takes up where a stored object's status leaves off. Anything else runs at once.
func newSlot(m run.Manifest) *slot {
	s := &slot{digest: digestOf(m), suspended: m.Spec.Suspend, owed: run.FirstRun}
	if stored := m.Stored; stored != nil && len(m.Problems) == 0 && stored.Status.ObservedGeneration == m.Generation && !stored.Status.LastRunTime.IsZero() {
		s.owed = run.Asked
	}
	return s
}

func (s *slot) see(m run.Manifest) {
	digest := digestOf(m)
	if s.changing = digest != s.digest; s.changing {
		s.digest, s.owed = digest, run.SpecChanged
	}
	if s.suspended && !m.Spec.Suspend {
		s.owed = cmp.Or(s.owed, run.RunScheduled)
	}
	s.suspended = m.Spec.Suspend
	// Someone else's run of the object counts too.
	if m.Stored != nil && m.Stored.Status.LastRunTime.After(s.lastStart) {
		s.lastStart = m.Stored.Status.LastRunTime.Time
	}
}

// next is when the schedule's next run is due, or zero. It counts from the last start, so an overrun
// leaves one run due, however many times it has passed.
func (s *slot) next(m run.Manifest) time.Time {
	timetable, _ := m.Spec.Timetable()
	if timetable == nil || s.suspended || len(m.Problems) > 0 || s.lastStart.IsZero() {
		return time.Time{}
	}
	return timetable.Next(s.lastStart)
}

func (s *slot) due(m run.Manifest, now time.Time) (run.Cause, bool) {
	switch next := s.next(m); {
	case s.changing, s.suspended && len(m.Problems) == 0: // Refusing a bad spec starts nothing.
		return run.Asked, false
	case s.owed != run.Asked:
		return s.owed, true
	default:
		return run.RunScheduled, !next.IsZero() && !next.After(now)
	}
}

func (s *slot) ran(start time.Time) { s.lastStart, s.owed = start, run.Asked }
