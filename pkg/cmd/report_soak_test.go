package cmd

import (
	"bufio"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/agent"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/record"
)

const soakRPS, soakPods = 200, 10

// soak makes up the recording of a long load on a cluster, with a line a second. Its latency follows
// the time of day, and half-way through it has one second in which a pod is gone and every request fails.
func soak(t testing.TB, length time.Duration) string {
	file, err := os.Create(filepath.Join(t.TempDir(), "soak.jsonl"))
	require.NoError(t, err)
	out := bufio.NewWriter(file)
	write := func(at time.Duration, event record.Event) { _ = record.Write(out, record.Entry{At: at, Event: event}) } // Flush has the error.
	target := &api.ObjectRef{Kind: "Deployment", Namespace: "shop", Name: "billing"}
	write(0, &record.Run{ID: "soaksoak", Command: "validate", Context: "staging", StartedAt: time.Unix(1.8e9, 0), Target: target})
	write(0, &record.Route{URL: "http://billing.shop.svc/", Protocol: load.HTTP1})
	write(0, &record.Workload{Replicas: soakPods})
	write(0, &record.Autoscaler{Max: 20, Targets: []record.ResourceTarget{{Resource: "cpu", PerPod: 0.1, Utilization: 50}}})
	pod := func(i int, ready bool) *record.Pod {
		return &record.Pod{Name: fmt.Sprint("billing-", i), UID: fmt.Sprint(i), Scheduled: true, Ready: ready}
	}
	for i := range soakPods {
		write(0, pod(i, true))
	}
	write(0, &record.Load{Command: 1, Shape: load.Shape{Pattern: load.Constant, RPS: soakRPS, Duration: length}, Source: api.RateGiven})

	random := rand.New(rand.NewPCG(1, 2))
	latencies, lateness := soakHistograms(t, random, 8000), soakHistograms(t, random, 60)[0]
	line := agent.Line{Command: 1, Interval: &load.Interval{}}
	for at := time.Second; at <= length; at += time.Second {
		daytime := (1 - math.Cos(2*math.Pi*at.Hours()/24)) / 2
		line.Number, line.At = line.Number+1, at
		interval := line.Interval
		interval.End, interval.Failures, interval.Lateness = at, nil, lateness
		interval.Latency = latencies[int(daytime*float64(len(latencies)-10))+random.IntN(10)]
		if at == length/2 {
			write(at-time.Second, pod(0, false))
			write(at, pod(0, true))
			interval.Totals.Failed += soakRPS
			interval.Failures = []load.Failure{{At: at - time.Second/2, Class: load.Reset, Count: soakRPS}}
		} else {
			interval.Totals.Succeeded += soakRPS
		}
		write(at, &record.GeneratorLine{Generator: "generator", Line: line})
		if period := 15 * time.Second; at%period == 0 {
			var usage record.Usage
			for i := range soakPods {
				used := []record.ContainerUsage{{Name: "main", CPU: 0.05 + 0.03*daytime + 0.02*random.Float64()}}
				usage.Pods = append(usage.Pods, record.PodUsage{Pod: pod(i, true).Name, Begin: at - period, End: at, Containers: used})
			}
			write(at, &usage)
		}
	}
	write(length, &record.GeneratorLine{Generator: "generator", Line: agent.Line{Number: line.Number + 1, Command: 1, Ended: agent.Completed}})
	write(length, &record.End{})
	require.NoError(t, out.Flush())
	require.NoError(t, file.Close())
	return file.Name()
}

// soakHistograms get slower from one to the next.
func soakHistograms(t testing.TB, random *rand.Rand, microseconds float64) (texts []load.Histogram) {
	for i := range 60 {
		histogram := load.NewHistogram()
		for range soakRPS {
			require.NoError(t, histogram.RecordValue(int64(microseconds*math.Exp(float64(i)/60+random.NormFloat64()/2))))
		}
		text, err := load.EncodeHistogram(histogram)
		require.NoError(t, err)
		texts = append(texts, text)
	}
	return texts
}

func TestALongRunKeepsItsOneBadSecondInBoundedSeries(t *testing.T) {
	result, err := readFile(nil, soak(t, 12*time.Hour), judgeRecording)
	require.NoError(t, err)
	points := result.Timeline.Loads[0]
	assert.LessOrEqual(t, len(points), 600)
	assert.LessOrEqual(t, len(result.Timeline.Metric), 2400)
	var offered, succeeded, reset float64
	for _, point := range points {
		length := point.To - point.From
		offered, succeeded, reset = offered+point.Offered*length, succeeded+point.Succeeded*length, reset+point.Errors["reset"]*length
	}
	assert.InDelta(t, result.Traffic.Scheduled, offered, 0.01)
	assert.InDelta(t, result.Traffic.Succeeded, succeeded, 0.01)
	assert.InDelta(t, soakRPS, reset, 0.01)
	assert.InEpsilon(t, 8.6, points[0].LatencyMs.P50, 0.05)
	assert.Contains(t, result.Timeline.Ready, api.Sample{At: 6*3600 - 1, Value: soakPods - 1})
	assert.Less(t, len(plugin(t, "report", soak(t, 3*time.Hour), "-o", "html").stdout), 2<<20)
}

func BenchmarkReport(b *testing.B) {
	for _, length := range []time.Duration{2 * time.Minute, 72 * time.Hour} {
		b.Run(length.String(), func(b *testing.B) {
			path := soak(b, length)
			info, err := os.Stat(path)
			require.NoError(b, err)
			var page string
			for b.Loop() {
				page = plugin(b, "report", path, "-o", "html").stdout
			}
			b.ReportMetric(float64(len(page))/1e3, "kB-page")
			b.ReportMetric(float64(info.Size())/1e6, "MB-recording")
		})
	}
}
