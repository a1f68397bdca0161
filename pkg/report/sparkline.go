package report

import (
	"fmt"
	"math"
	"slices"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/report/chart"
)

const sparkWidth, allCurves = 52, 5

// spark holds a value for each column, or NaN where there is none.
type spark struct {
	timeline *api.Timeline
	columns  []float64
}

// sparklines is the timeline in text. A column shows the worst of the time that it covers. Where
// there is no room for every curve, the last ones are kept.
func sparklines(timeline *api.Timeline, curves int) (lines []string) {
	add := func(name string, s spark, format func(float64) string) {
		if top := s.highest(); top > 0 {
			lines = append(lines, fmt.Sprintf("%-10s%s  max %s", name, s, format(top)))
		}
	}
	rate := func(value float64) string { return figureOf(value) + "/s" }
	add("Succeeded", trafficSpark(timeline, math.Min, succeededRate), rate)
	add("p99", trafficSpark(timeline, math.Max, p99Ms), latency)
	add("Errors", trafficSpark(timeline, math.Max, errorRate), rate)
	add("Metric", levelSpark(timeline, math.Max, timeline.Metric), func(v float64) string { return fmt.Sprintf("%.1fx target", v) })
	add("Ready", levelSpark(timeline, math.Min, timeline.Ready), figureOf)
	if len(lines) == 0 {
		return nil
	}
	return append(lines[max(0, len(lines)-curves):], fmt.Sprintf("%-10s%s", "", sparkAxis(timeline)))
}

func errorRate(point api.TrafficPoint) (sum float64) {
	for _, rate := range point.Errors {
		sum += rate
	}
	return sum
}

func newSpark(timeline *api.Timeline) spark {
	return spark{timeline, slices.Repeat([]float64{math.NaN()}, sparkWidth)}
}

func trafficSpark(timeline *api.Timeline, worst func(x, y float64) float64, value func(api.TrafficPoint) float64) spark {
	s := newSpark(timeline)
	for _, point := range slices.Concat(timeline.Loads...) {
		s.cover(point.From, point.To, value(point), worst)
	}
	return s
}

func levelSpark(timeline *api.Timeline, worst func(x, y float64) float64, samples []api.Sample) spark {
	s := newSpark(timeline)
	for step := range slices.Chunk(levelSteps(timeline, samples), 2) {
		s.cover(step[0].X, step[1].X, step[0].Y, worst)
	}
	return s
}

func (s spark) column(at float64) int {
	return min(max(int((at-s.timeline.From)/(s.timeline.To-s.timeline.From)*sparkWidth), 0), sparkWidth-1)
}

func (s spark) cover(from, to, value float64, worst func(x, y float64) float64) {
	for i := s.column(from); i <= s.column(to) && !math.IsNaN(value); i++ {
		if math.IsNaN(s.columns[i]) {
			s.columns[i] = value
		}
		s.columns[i] = worst(s.columns[i], value)
	}
}

func (s spark) highest() (top float64) {
	for _, value := range s.columns {
		if value > top {
			top = value
		}
	}
	return top
}

// String tells nothing known, zero and the least above zero apart.
func (s spark) String() string {
	blocks, top := []rune("▁▂▃▄▅▆▇"), s.highest()
	text := make([]rune, sparkWidth)
	for i, value := range s.columns {
		switch {
		case value > 0:
			text[i] = blocks[int(math.Round(value/top*float64(len(blocks)-1)))]
		case value == 0:
			text[i] = '.'
		default:
			text[i] = ' '
		}
	}
	return string(text)
}

func sparkAxis(timeline *api.Timeline) string {
	length := timeline.To - timeline.From
	first, last := chart.Clock(timeline.From, length), chart.Clock(timeline.To, length)
	axis := []byte(fmt.Sprintf("%s%*s", first, sparkWidth-len(first), last))
	if zero := newSpark(timeline).column(0); zero > len(first) && zero < sparkWidth-len(last)-1 {
		axis[zero] = '0'
	}
	return string(axis)
}

// figureOf writes a number to about three digits, with no exponent.
func figureOf(value float64) string {
	if math.Abs(value) >= 100 || math.Abs(value) < 0.001 {
		return fmt.Sprintf("%.0f", value)
	}
	return fmt.Sprintf("%.3g", value)
}
