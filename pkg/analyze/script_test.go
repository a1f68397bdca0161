package analyze_test

import (
	"cmp"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/agent"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/analyze"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/record"
)

// script writes the recording of a validation. Its times are seconds from the first request.
// It begins with one Ready pod, p1, and an HPA that aims for 100m a pod between 1 and 10 replicas.
type script struct {
	t        *testing.T
	entries  []record.Entry
	shape    load.Shape
	hpa      record.Autoscaler
	ready    []string
	failures []load.Failure
}

// scriptZero is when the first request is due, on the recording's clock.
const scriptZero = 100 * time.Second

func at(seconds float64) time.Duration { return time.Duration(seconds * float64(time.Second)) }

func flat() load.Shape { return load.Shape{Pattern: load.Constant, RPS: 100, Duration: time.Hour} }

func newScript(t *testing.T, sla float64, shape load.Shape) *script {
	s := &script{t: t, shape: shape, hpa: record.Autoscaler{
		Min: 1, Max: 10, Tolerance: 0.1, Desired: 1, Targets: []record.ResourceTarget{{Resource: "cpu", PerPod: 0.1}},
	}}
	s.add(-100, &record.Run{Command: "validate", SLA: at(sla), Target: &api.ObjectRef{APIVersion: "apps/v1", Kind: "Deployment", Namespace: "shop", Name: "billing"}})
	s.add(-99, &record.Route{Service: &api.ObjectRef{Kind: "Service", Name: "front"}, Timeout: at(5), LongestConnection: at(7.5)})
	s.add(-99, &record.Workload{Replicas: 1})
	s.add(-99, new(s.hpa))
	s.pod(-99, -99, "p1")
	s.usage(-2, 0.001)
	s.add(-1, &record.GeneratorClock{Generator: "g", Offset: scriptZero})
	s.add(-1, &record.Load{Command: 1, Shape: shape, UntilSettled: shape.Duration == time.Hour})
	return s
}

func (s *script) add(seconds float64, event record.Event) {
	s.entries = append(s.entries, record.Entry{At: scriptZero + at(seconds), Event: event})
}

// scale is a decision of the HPA.
func (s *script) scale(seconds float64, to int32) {
	s.add(seconds, &record.Workload{Replicas: to})
	s.hpa.Desired, s.hpa.LastScale = to, time.Unix(int64(1000+seconds), 0)
	s.add(seconds+0.02, new(s.hpa))
}

func (s *script) condition(seconds float64, conditions ...record.Condition) {
	s.hpa.Conditions = conditions
	s.add(seconds, new(s.hpa))
}

func (s *script) pod(created, ready float64, name string) {
	s.add(created, &record.Pod{Name: name, UID: name, Scheduled: true, Started: true})
	s.add(ready, &record.Pod{Name: name, UID: name, Scheduled: true, Started: true, Ready: true})
	s.ready = append(s.ready, name)
	s.add(ready, &record.Endpoints{Ready: slices.Clone(s.ready)})
}

// usage is a reading of p1, p2 and so on, in cores, over the 15 s up to that time.
func (s *script) usage(seconds float64, cores ...float64) {
	event := &record.Usage{}
	for i, cpu := range cores {
		event.Pods = append(event.Pods, record.PodUsage{
			Pod: fmt.Sprint("p", i+1), Begin: scriptZero + at(seconds-15), End: scriptZero + at(seconds), Containers: []record.ContainerUsage{{CPU: cpu}},
		})
	}
	s.add(seconds, event)
}

func (s *script) gap(from, to float64) {
	s.add(from, &record.Gap{Source: "the API server", Since: scriptZero + at(from), Open: true})
	s.add(to, &record.Gap{Source: "the API server"})
}

func (s *script) fail(seconds float64, class load.FailureClass, count int64) {
	s.failures = append(s.failures, load.Failure{At: at(seconds), Class: class, Count: count})
}

// play adds a load of 100 requests a second for that long, and feeds the events in order to each.
func (s *script) play(seconds int, each func(*analyze.Analysis, time.Duration)) *analyze.Analysis {
	lines := []agent.Line{{Started: true}}
	var totals load.Counts
	for second := 1; second <= seconds; second++ {
		interval := &load.Interval{End: at(float64(second))}
		for _, failure := range s.failures {
			if int(failure.At.Seconds()) == second-1 {
				interval.Failures = append(interval.Failures, failure)
				totals.Failed += failure.Count
			}
		}
		totals.Succeeded = int64(100*second) - totals.Failed
		interval.Totals = totals
		lines = append(lines, agent.Line{At: interval.End, Interval: interval})
	}
	entries := slices.Clone(s.entries)
	for i, line := range append(lines, agent.Line{At: at(float64(seconds)), Ended: agent.Stopped}) {
		line.Number, line.Command = int64(i+1), 1
		entries = append(entries, record.Entry{At: scriptZero + line.At, Event: &record.GeneratorLine{Generator: "g", Line: line}})
	}
	slices.SortStableFunc(entries, func(a, b record.Entry) int { return cmp.Compare(a.At, b.At) })
	analysis := analyze.New()
	for _, entry := range append(entries, record.Entry{At: entries[len(entries)-1].At, Event: &record.End{}}) {
		require.NoError(s.t, analysis.Add(entry))
		each(analysis, entry.At-scriptZero)
	}
	return analysis
}

func (s *script) result(seconds int) *api.Result {
	return s.play(seconds, func(*analyze.Analysis, time.Duration) {}).Result()
}

// judge requires the verdict and the findings above Info.
func (s *script) judge(seconds int, verdict api.Verdict, codes ...api.Code) *api.Result {
	s.t.Helper()
	result := s.result(seconds)
	var found []api.Code
	for _, finding := range result.Findings {
		if finding.Severity != api.Info {
			found = append(found, finding.Code)
		}
	}
	require.Equal(s.t, verdict, result.Verdict, "%s %v", result.Reason, result.Findings)
	require.Equal(s.t, codes, found)
	return result
}

// enoughAt is when a run would have stopped its load.
func (s *script) enoughAt() float64 {
	stopped := -1.0
	s.play(400, func(a *analyze.Analysis, now time.Duration) {
		if stopped < 0 && a.Enough() {
			stopped = now.Seconds()
		}
	})
	return stopped
}
