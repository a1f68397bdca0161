package api

const (
	// StandardErrors is how far a figure may stray before that is more than chance.
	StandardErrors = 3
	// independentPerSecond caps the samples that count: requests close in time share one stall.
	independentPerSecond = 50
)

// IndependentSamples is what the requests of a load count for as evidence.
func IndependentSamples(requests int64, seconds float64) float64 {
	return max(1, min(float64(requests), independentPerSecond*seconds))
}

// LatencyRange is where each percentile could lie by chance alone, given the number of samples.
type LatencyRange struct {
	Low  Percentiles `json:"low"`
	High Percentiles `json:"high"`
}

// Comparison is two runs side by side. A is the baseline.
type Comparison struct {
	A ComparedRun `json:"a"`
	B ComparedRun `json:"b"`
	// Differences says why the two cannot be compared.
	Differences []string  `json:"differences,omitempty"`
	Measures    []Measure `json:"measures"`
}

// ComparedRun is one side of a comparison.
type ComparedRun struct {
	Source  string  `json:"source"`
	Verdict Verdict `json:"verdict"`
	Run     *Run    `json:"run"`
}

// Unit is what a measure counts.
type Unit string

// The units.
const (
	Seconds      Unit = "s"
	Milliseconds Unit = "ms"
	Percent      Unit = "%"
	PerSecond    Unit = "/s"
	Pods         Unit = "pods"
)

// Measure is one figure of both runs. A or B is absent where that run has none.
type Measure struct {
	Name string   `json:"name"`
	Unit Unit     `json:"unit"`
	A    *float64 `json:"a,omitempty"`
	B    *float64 `json:"b,omitempty"`
	// Limit is the worst that B may be. It is absent for a figure that is only shown.
	Limit     *float64 `json:"limit,omitempty"`
	Regressed bool     `json:"regressed"`
}
