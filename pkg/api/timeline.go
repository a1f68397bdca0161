package api

import "time"

// Timeline is how a run went, in a bounded number of points. Its times are seconds from Zero.
type Timeline struct {
	Zero time.Time
	// ZeroIs says what happened then, as in "the first request".
	ZeroIs   string
	From, To float64
	// Loads holds the points of each load in turn, calibration included.
	Loads [][]TrafficPoint
	// Metric is the HPA's worst metric as a multiple of its target. The name and target are of its last reading.
	Metric                   []Sample
	MetricName, MetricTarget string
	Desired, Ready           []Sample
	Marks                    []Mark
	Periods                  []Period
}

// TrafficPoint is the requests of a span of time. Rates are per second.
type TrafficPoint struct {
	From, To           float64
	Offered, Succeeded float64
	// Errors holds the rate of each class of failure.
	Errors map[string]float64
	// LatencyMs is nil in the warm-up, and where no request ended.
	LatencyMs *Percentiles
}

// Sample is a value that holds from At until the next.
type Sample struct{ At, Value float64 }

// MarkKind is what a mark stands for.
type MarkKind string

// The kinds of mark.
const (
	MarkDecision MarkKind = "decision"
	MarkFault    MarkKind = "fault"
	MarkPhase    MarkKind = "phase"
	MarkReady    MarkKind = "ready"
	MarkDeadline MarkKind = "deadline"
)

// Mark is a moment of a run. A deadline may lie after its end.
type Mark struct {
	At    float64
	Kind  MarkKind
	Label string
}

// Period is a stretch of a run, such as its warm-up.
type Period struct {
	From, To float64
	Label    string
}
