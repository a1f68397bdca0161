// Package metrics turns results into Prometheus metrics, whose counters go on from earlier runs.
package metrics

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
)

const prefix = "scale_sentry_"

// Set is the metrics of any number of targets. It is not safe for concurrent use.
type Set struct {
	families map[string]*dto.MetricFamily
}

type labels map[string]string

// NewSet returns a set with no runs in it.
func NewSet() *Set { return &Set{families: map[string]*dto.MetricFamily{}} }

// Parse reads the text format.
func Parse(text io.Reader) (*Set, error) {
	var parser expfmt.TextParser
	families, err := parser.TextToMetricFamilies(text)
	if err != nil {
		return nil, fmt.Errorf("not Prometheus' text format: %w", err)
	}
	return &Set{families}, nil
}

// Write prints the text format, in a fixed order.
func (s *Set) Write(w io.Writer) error {
	for _, name := range slices.Sorted(maps.Keys(s.families)) {
		family := s.families[name]
		if len(family.Metric) == 0 {
			continue
		}
		slices.SortStableFunc(family.Metric, func(x, y *dto.Metric) int {
			return slices.CompareFunc(x.Label, y.Label, func(x, y *dto.LabelPair) int { return cmp.Compare(x.GetValue(), y.GetValue()) })
		})
		if _, err := expfmt.MetricFamilyToText(w, family); err != nil {
			return err
		}
	}
	return nil
}

// has takes a label that is absent for an empty one, as Prometheus does.
func has(metric *dto.Metric, wanted labels) bool {
	held := labels{}
	for _, pair := range metric.Label {
		held[pair.GetName()] = pair.GetValue()
	}
	for name, value := range wanted {
		if held[name] != value {
			return false
		}
	}
	return true
}

func (l labels) with(pairs ...string) labels {
	more := maps.Clone(l)
	for pair := range slices.Chunk(pairs, 2) {
		more[pair[0]] = strings.ToValidUTF8(pair[1], "?")
	}
	return more
}

// series finds or makes one.
func (s *Set) series(name string, kind dto.MetricType, help string, wanted labels) *dto.Metric {
	name = prefix + name
	family := s.families[name]
	if family == nil || family.GetType() != kind {
		family = &dto.MetricFamily{Name: &name, Type: &kind}
		s.families[name] = family
	}
	family.Help = &help
	if i := slices.IndexFunc(family.Metric, func(m *dto.Metric) bool { return has(m, wanted) }); i >= 0 {
		return family.Metric[i]
	}
	metric := &dto.Metric{}
	for _, label := range slices.Sorted(maps.Keys(wanted)) {
		metric.Label = append(metric.Label, &dto.LabelPair{Name: &label, Value: new(wanted[label])})
	}
	family.Metric = append(family.Metric, metric)
	return metric
}

func (s *Set) count(name, help string, l labels, by float64) {
	metric := s.series(name, dto.MetricType_COUNTER, help, l)
	metric.Counter = &dto.Counter{Value: new(metric.GetCounter().GetValue() + by)}
}

// gauge sets nothing where the value is nil.
func (s *Set) gauge(name, help string, l labels, value *float64) {
	if value != nil {
		s.series(name, dto.MetricType_GAUGE, help, l).Gauge = &dto.Gauge{Value: value}
	}
}

// observe makes the histogram even where the value is nil, so that its first observation shows as a rise.
func (s *Set) observe(name, help string, l labels, value *float64, bounds ...float64) {
	metric := s.series(name, dto.MetricType_HISTOGRAM, help, l)
	if metric.Histogram == nil {
		metric.Histogram = &dto.Histogram{}
		for _, bound := range bounds {
			metric.Histogram.Bucket = append(metric.Histogram.Bucket, &dto.Bucket{UpperBound: &bound})
		}
	}
	if value == nil {
		return
	}
	histogram := metric.Histogram
	histogram.SampleCount, histogram.SampleSum = new(histogram.GetSampleCount()+1), new(histogram.GetSampleSum()+*value)
	for _, bucket := range histogram.Bucket {
		if *value <= bucket.GetUpperBound() {
			bucket.CumulativeCount = new(bucket.GetCumulativeCount() + 1)
		}
	}
}

// dropGauges removes what an earlier run measured, so that none of it passes for a later run's.
func (s *Set) dropGauges(l labels) {
	for name, family := range s.families {
		if family.GetType() == dto.MetricType_GAUGE && strings.HasPrefix(name, prefix) {
			family.Metric = slices.DeleteFunc(family.Metric, func(m *dto.Metric) bool { return has(m, l) })
		}
	}
}
