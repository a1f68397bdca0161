package api

import (
	"fmt"
	"strings"
)

// Traffic is what became of the requests outside the warm-up. Scheduled = Succeeded + Failed + Unsent.
type Traffic struct {
	Scheduled int64 `json:"scheduled"`
	Sent      int64 `json:"sent"`
	Succeeded int64 `json:"succeeded"`
	Failed    int64 `json:"failed"`
	Unsent    int64 `json:"unsent"`
	// RPS is the rate at which requests were sent.
	RPS float64 `json:"rps"`
	// ClosedLoop says that each request waited for the end of another, so a stall hides in the latencies.
	ClosedLoop bool `json:"closedLoop,omitempty"`
	// Connections were opened, Resent requests went out again because the server had provably not processed
	// them, and Queued ones waited for a ceiling. These three include the warm-up.
	Connections int64 `json:"connections,omitempty"`
	Resent      int64 `json:"resent,omitempty"`
	Queued      int64 `json:"queued,omitempty"`
	// LatencyMs counts from each request's due time. LatenessMs is the generator's own part of it.
	LatencyMs      *Percentiles  `json:"latencyMs,omitempty"`
	LatenessMs     *Percentiles  `json:"latenessMs,omitempty"`
	LatencyRangeMs *LatencyRange `json:"latencyRangeMs,omitempty"`
	Failures       Failures      `json:"failures,omitempty"`
}

// Percentiles are in milliseconds.
type Percentiles struct {
	P50 float64 `json:"p50"`
	P90 float64 `json:"p90"`
	P99 float64 `json:"p99"`
	Max float64 `json:"max"`
}

// FailureCount is the number of requests that failed in one way.
type FailureCount struct {
	Class string `json:"class"`
	// Code is the HTTP status or the gRPC code.
	Code  int   `json:"code,omitempty"`
	Count int64 `json:"count"`
}

// Failures are counts by kind.
type Failures []FailureCount

// String is the list as messages give it: "12 status 503, 2 reset".
func (f Failures) String() string {
	kinds := make([]string, len(f))
	for i, kind := range f {
		if kinds[i] = fmt.Sprintf("%d %s", kind.Count, kind.Class); kind.Code != 0 {
			kinds[i] += fmt.Sprintf(" %d", kind.Code)
		}
	}
	return strings.Join(kinds, ", ")
}
