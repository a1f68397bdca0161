//go:build bench && linux

// Package bench measures the load engine beside other tools. See docs/performance.md.
package bench

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/olekukonko/tablewriter"
	"github.com/olekukonko/tablewriter/renderer"
	"github.com/olekukonko/tablewriter/tw"
	"github.com/stretchr/testify/require"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
	"github.com/scale-sentry/kubectl-scale-sentry/test/servers"
)

var (
	rounds = flag.Int("rounds", 3, "how many times each tool is measured")
	length = flag.Duration("length", 5*time.Second, "how long each measurement lasts")
)

// job is one load that every tool sends alike.
type job struct {
	kind servers.Kind
	path string
	// rate is 0 for flat out.
	rate int
	spec load.Spec
}

func (j job) url() string { return j.spec.URL + j.path }

// width is the connections and the requests in flight of a job that runs flat out.
func (j job) width() (connections, concurrency int) {
	if j.kind.Protocol == load.HTTP1 {
		return 64, 64
	}
	return 4, 128
}

type benchmark struct {
	name string
	job  job
	// tools start with ours, against which the others are compared.
	tools []tool
}

func benchmarks() []benchmark {
	plain := func(protocol load.Protocol) servers.Kind { return servers.Kind{Protocol: protocol} }
	secure := func(protocol load.Protocol) servers.Kind { return servers.Kind{Protocol: protocol, TLS: true} }
	plugin, agent := tool{"scale-sentry load", runPlugin}, tool{"scale-sentry-agent", runAgent}
	wrk, h2load, vegeta := tool{"wrk", runWrk}, tool{"h2load", runH2load}, tool{"vegeta", runVegeta}
	return []benchmark{
		{"HTTP1-flat-out", job{kind: plain(load.HTTP1)}, []tool{plugin, wrk, vegeta}},
		{"h2c-flat-out", job{kind: plain(load.HTTP2)}, []tool{plugin, h2load, vegeta}},
		{"gRPC-flat-out", job{kind: plain(load.GRPC)}, []tool{plugin, h2load}},
		{"HTTP1-at-10000", job{kind: plain(load.HTTP1), rate: 10_000}, []tool{plugin, agent, vegeta}},
		{"h2c-at-10000", job{kind: plain(load.HTTP2), rate: 10_000}, []tool{plugin, agent, vegeta}},
		{"HTTP1-at-1000", job{kind: plain(load.HTTP1), rate: 1000}, []tool{plugin, vegeta}},
		{"HTTP1-TLS-flat-out", job{kind: secure(load.HTTP1)}, []tool{plugin, wrk, vegeta}},
		{"HTTP2-TLS-flat-out", job{kind: secure(load.HTTP2)}, []tool{plugin, h2load}},
		{"HTTP1-64KiB-flat-out", job{kind: plain(load.HTTP1), path: "/64k"}, []tool{plugin, wrk, vegeta}},
		{"h2c-64KiB-flat-out", job{kind: plain(load.HTTP2), path: "/64k"}, []tool{plugin, h2load}},
		{"HTTP3-flat-out", job{kind: secure(load.HTTP3)}, []tool{plugin}},
		{"HTTP3-at-1000", job{kind: secure(load.HTTP3), rate: 1000}, []tool{plugin}},
	}
}

func newTable(columns ...string) *tablewriter.Table {
	table := tablewriter.NewTable(os.Stdout, tablewriter.WithRenderer(renderer.NewMarkdown()), tablewriter.WithHeaderAutoFormat(tw.Off))
	table.Header(columns)
	return table
}

func TestSpeed(t *testing.T) {
	table := newTable("Case", "Tool", "Thousand per CPU-second", "Ours ÷ this (range)", "Thousand a second", "Peak MiB", "Median lateness")
	for _, benchmark := range benchmarks() {
		t.Run(benchmark.name, func(t *testing.T) {
			benchmark.job.spec = serve(t, benchmark.job.kind)
			// The tools take turns, so that whatever else the machine does weighs on all alike.
			samples := make([][]sample, len(benchmark.tools))
			for range *rounds {
				for i, tool := range benchmark.tools {
					samples[i] = append(samples[i], tool.run(t, benchmark.job))
				}
			}
			for i, tool := range benchmark.tools {
				require.NoError(t, table.Append(append([]string{benchmark.name, tool.name}, figures(samples[i], samples[0])...)))
			}
		})
	}
	require.NoError(t, table.Render())
}

// figures are the medians of samples, and of their ratios to ours in the same rounds.
func figures(samples, ours []sample) []string {
	median := func(of func(int, sample) float64) (middle, least, most float64) {
		var values []float64
		for i, sample := range samples {
			values = append(values, of(i, sample))
		}
		slices.Sort(values)
		return values[len(values)/2], values[0], values[len(values)-1]
	}
	efficiency, _, _ := median(func(_ int, s sample) float64 { return s.perCPUSecond() / 1000 })
	ratio, least, most := median(func(i int, s sample) float64 { return ours[i].perCPUSecond() / s.perCPUSecond() })
	rate, _, _ := median(func(_ int, s sample) float64 { return float64(s.requests) / length.Seconds() / 1000 })
	memory, _, _ := median(func(_ int, s sample) float64 { return s.peakMiB })
	lateness, _, _ := median(func(_ int, s sample) float64 { return s.latenessMs })
	row := []string{fmt.Sprintf("%.1f", efficiency), "", fmt.Sprintf("%.1f", rate), fmt.Sprintf("%.1f", memory), ""}
	if !slices.Equal(samples, ours) {
		row[1] = fmt.Sprintf("%.2f (%.2f to %.2f)", ratio, least, most)
	}
	if lateness > 0 {
		row[4] = fmt.Sprintf("%.2f ms", lateness)
	}
	return row
}
