package chart

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/go-analyze/charts/chartdraw"
)

// Axis is a range of values with its labels.
type Axis struct {
	min, max float64
	ticks    []chartdraw.Tick
	// logarithmic axes hold the exponents in min, max and ticks.
	logarithmic bool
}

// Linear runs from zero to a round number at or above highest. Its labels are at least leastStep apart.
func Linear(highest, leastStep float64, unit string) Axis {
	wanted := max(highest/4, leastStep)
	step := math.Pow(10, math.Floor(math.Log10(wanted)))
	for _, factor := range []float64{1, 2, 5, 10} {
		if step*factor >= wanted {
			step *= factor
			break
		}
	}
	steps := max(1, math.Ceil(highest/step))
	axis := Axis{max: steps * step}
	for i := 0.0; i <= steps; i++ {
		axis.ticks = append(axis.ticks, chartdraw.Tick{Value: i * step, Label: short(i*step) + unit})
	}
	return axis
}

// Milliseconds is logarithmic, so that one timeout does not flatten every other latency.
func Milliseconds(lowest, highest float64) Axis {
	axis := Axis{logarithmic: true}
	axis.min = math.Floor(axis.place(lowest))
	axis.max = max(axis.min+1, math.Ceil(axis.place(highest)))
	for exponent := axis.min; exponent <= axis.max; exponent++ {
		factors := []float64{1}
		if axis.max-axis.min <= 2 && exponent < axis.max {
			factors = append(factors, 3)
		}
		for _, factor := range factors {
			ms := factor * math.Pow(10, exponent)
			label := short(ms) + " ms"
			if ms >= 1000 {
				label = short(ms/1000) + " s"
			}
			axis.ticks = append(axis.ticks, chartdraw.Tick{Value: math.Log10(ms), Label: label})
		}
	}
	return axis
}

// Seconds runs exactly from one time to another, with labels at round times.
func Seconds(from, to float64) Axis {
	axis := Axis{min: from, max: max(to, from+1)}
	length := axis.max - from
	step := math.Ceil(length/10/86400) * 86400
	for _, round := range []float64{43200, 21600, 10800, 7200, 3600, 1800, 900, 600, 300, 120, 60, 30, 15, 10, 5, 2, 1} {
		if length/round <= 12 {
			step = round
		}
	}
	for at := math.Ceil(from/step) * step; at <= axis.max; at += step {
		axis.ticks = append(axis.ticks, chartdraw.Tick{Value: at, Label: Clock(at, length)})
	}
	return axis
}

// Clock writes a time on an axis of that length, both in seconds.
func Clock(at, length float64) string {
	if at = math.Round(at); length <= 360 || at == 0 {
		return fmt.Sprintf("%d s", int(at))
	}
	text := (time.Duration(at) * time.Second).String()
	return strings.Replace(strings.Replace(text, "m0s", "m", 1), "h0m", "h", 1)
}

func (a Axis) place(value float64) float64 {
	if a.logarithmic {
		return math.Log10(max(value, 0.001))
	}
	return value
}

func (a Axis) span() *chartdraw.ContinuousRange {
	return &chartdraw.ContinuousRange{Min: a.min, Max: a.max}
}

func short(value float64) string {
	suffix := ""
	if value >= 10000 {
		value, suffix = value/1000, "k"
	}
	return strconv.FormatFloat(math.Round(value*1000)/1000, 'f', -1, 64) + suffix
}
