package api

import "fmt"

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
	LatencyMs  *Percentiles   `json:"latencyMs,omitempty"`
	LatenessMs *Percentiles   `json:"latenessMs,omitempty"`
	Failures   []FailureCount `json:"failures,omitempty"`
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

// String is the count as messages give it: "12 status 503".
func (f FailureCount) String() string {
	if f.Code == 0 {
		return fmt.Sprintf("%d %s", f.Count, f.Class)
	}
	return fmt.Sprintf("%d %s %d", f.Count, f.Class, f.Code)
}
