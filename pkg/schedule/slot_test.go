package schedule

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api/scalevalidation"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/run"
)

type start struct {
	minute int
	cause  run.Cause
}

// simulate looks once a minute for an hour, except during runs, which take the given minutes in turn and then one.
func simulate(edits map[int]func(*scalevalidation.Spec), takes ...int) (starts []start) {
	m := run.Manifest{ScaleValidation: scalevalidation.For(api.ObjectRef{Kind: "Deployment", Name: "billing"}, time.Minute)}
	m.Spec.Schedule = "*/20 * * * *"
	var s *slot
	for minute, free := 0, 0; minute < 60; minute++ {
		if edit := edits[minute]; edit != nil {
			edit(&m.Spec)
		}
		if s == nil {
			s = newSlot(m)
		}
		if minute < free {
			continue
		}
		now := time.Date(2027, time.January, 1, 0, minute, 0, 0, time.UTC)
		s.see(m)
		if cause, due := s.due(m, now); due {
			s.ran(now)
			if starts = append(starts, start{minute, cause}); len(takes) > 0 {
				free, takes = minute+takes[0], takes[1:]
			}
		}
	}
	return starts
}

func TestWhenRunsStart(t *testing.T) {
	type edits = map[int]func(*scalevalidation.Spec)
	suspend := func(s *scalevalidation.Spec) { s.Suspend = true }
	resume := func(s *scalevalidation.Spec) { s.Suspend = false }
	edit := func(s *scalevalidation.Spec) { s.KeepGoing = !s.KeepGoing }
	first := start{0, run.FirstRun}

	assert.Equal(t, []start{first, {20, run.RunScheduled}, {40, run.RunScheduled}}, simulate(nil))
	assert.Equal(t, []start{first, {45, run.RunScheduled}}, simulate(nil, 45), "an overrun past two times delays one run")
	assert.Equal(t, []start{first, {6, run.SpecChanged}, {20, run.RunScheduled}, {40, run.RunScheduled}}, simulate(edits{5: edit}))
	assert.Empty(t, simulate(edits{0: suspend, 5: edit}), "one that is new and suspended never runs")
	assert.Equal(t, []start{first, {10, run.RunScheduled}, {20, run.RunScheduled}, {40, run.RunScheduled}}, simulate(edits{5: suspend, 10: resume}))
	assert.Equal(t, []start{first, {50, run.SpecChanged}}, simulate(edits{5: suspend, 10: edit, 50: resume}), "missed times and an edit make one run")
}

func TestRunnerNamesFitAndDiffer(t *testing.T) {
	seen := map[string]bool{}
	for _, name := range []string{"a.b", "a-b", strings.Repeat("x", 252) + "a", strings.Repeat("x", 252) + "b"} {
		got := runnerName(name, cronJobNameLength)
		assert.Empty(t, validation.IsDNS1123Label(got))
		assert.LessOrEqual(t, len(got), cronJobNameLength)
		assert.False(t, seen[got], got)
		seen[got] = true
	}
}
