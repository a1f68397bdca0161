package fleet

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/agent"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/analyze"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/plan"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/record"
)

const (
	weekendGenerators = 50
	// Each report has this many requests in each of the plan's two protocols, of which one fails.
	perLane = 1000
	// Every three hours or so, a log rotates while nobody follows, and loses this many lines.
	rotation, lostLines = 3 * time.Hour, 3
)

// weekend writes the recording of SOAK-WEEKEND-72H as the fleet would, from logs with a report every so often.
type weekend struct {
	every   time.Duration
	latency [2]load.Histogram
	out     *bufio.Writer
	now     time.Duration
	repairs int
}

func (w *weekend) Now() time.Duration { return w.now }

func (w *weekend) Add(event record.Event) {
	_ = record.Write(w.out, record.Entry{At: w.now, Event: event}) // Flush has the error.
}

// line is the same for every generator. The first says that the load has started.
func (w *weekend) line(number int64) agent.Line {
	reports := number - 1
	line := agent.Line{Number: number, Command: 1, At: time.Duration(reports) * w.every, Started: reports == 0}
	if reports > 0 {
		lane := load.Tally{Counts: load.Counts{Succeeded: reports * (perLane - 1), Failed: reports}, Missed: reports}
		line.Interval = &load.Interval{
			End: line.At, Totals: lane.Plus(lane).Counts, Latency: w.latency[1], Failures: []load.Failure{{At: line.At - time.Second, Class: load.Reset, Count: 2}},
			Parts: []load.Part{{Tally: lane, Latency: w.latency[0]}, {Lane: 1, Tally: lane, Latency: w.latency[0]}},
		}
	}
	return line
}

func (w *weekend) write(order *plan.Order, compiled *plan.Compiled) error {
	w.Add(&record.Run{Command: "validate"})
	w.Add(&record.Plan{Header: compiled.Header, Purpose: order.Plan.Purpose()})
	w.Add(&record.Load{Command: 1, Shape: compiled.Program.Shape()})
	generators := make([]*generator, weekendGenerators)
	for i := range generators {
		generators[i] = newGenerator(nil, &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("g", i)}}, nil, w)
	}
	arrives := func(g *generator, line agent.Line) int64 {
		due, repeatFrom := g.lines.add(w.now, line)
		g.take(due)
		return repeatFrom
	}
	last := int64(order.Length()/w.every) + 1
	for number := int64(1); number <= last; number++ {
		line := w.line(number)
		w.now = line.At
		for i, g := range generators {
			if number > 1 && number < last && (number+int64(i))%int64(rotation/w.every) < lostLines {
				continue
			}
			if from := arrives(g, line); from > 0 {
				for w.repairs++; from <= number; from++ {
					arrives(g, w.line(from))
				}
			}
		}
	}
	for _, g := range generators {
		arrives(g, agent.Line{Number: last + 1, Command: 1, At: w.now, Ended: agent.Completed})
	}
	w.Add(&record.End{})
	return w.out.Flush()
}

// simulateWeekend returns the live heap, in MiB, at the end of each day.
func simulateWeekend(t testing.TB, every time.Duration) (heaps []float64) {
	catalog, err := plan.BuiltIn()
	require.NoError(t, err)
	order, err := catalog.Order("SOAK-WEEKEND-72H")
	require.NoError(t, err)
	order.KneeRPS = 20_000
	compiled, err := order.Compile(load.Spec{})
	require.NoError(t, err)

	reader, writer := io.Pipe()
	defer reader.Close()
	w, histogram := &weekend{every: every, out: bufio.NewWriter(writer)}, load.NewHistogram()
	for i := range w.latency {
		for ms := range int64(100) {
			require.NoError(t, histogram.RecordValues(1000*(ms+1), perLane/100))
		}
		w.latency[i], err = load.EncodeHistogram(histogram)
		require.NoError(t, err)
	}
	go func() { writer.CloseWithError(w.write(order, compiled)) }()

	analysis := analyze.New()
	require.NoError(t, record.Read(reader, func(entry record.Entry) error {
		if int(entry.At/(24*time.Hour)) > len(heaps) {
			var stats runtime.MemStats
			runtime.GC()
			runtime.ReadMemStats(&stats)
			heaps = append(heaps, float64(stats.HeapAlloc)/(1<<20))
		}
		return analysis.Add(entry)
	}))

	result := analysis.Result()
	require.Equal(t, api.Pass, result.Verdict, result.Findings)
	assert.Greater(t, w.repairs, 1000)
	assert.EqualValues(t, weekendGenerators*2*perLane*(order.Length()/every), result.Plan.Phases[0].Scheduled)
	assert.InDelta(t, 99, result.Plan.Drift.Last.LatencyMs.P99, 0.1)
	stored, err := json.Marshal(result.Summarize(time.Now()))
	require.NoError(t, err)
	assert.Less(t, len(stored), 1024)
	assert.Less(t, slices.Max(heaps), 32.0)
	return heaps
}

func TestAWeekendFromFiftyGeneratorsFitsInMemoryAndSurvivesRotation(t *testing.T) {
	t.Logf("live heap by day: %.1f MiB", simulateWeekend(t, 15*time.Minute))
}

// BenchmarkWeekend has every one of the 1.3 million reports.
func BenchmarkWeekend(b *testing.B) {
	for b.Loop() {
		b.Logf("live heap by day: %.1f MiB", simulateWeekend(b, 10*time.Second))
	}
}
