package api

import "time"

// Status is one moment of a running load.
type Status struct {
	Phase string
	// Of is zero when the load's length is not fixed.
	Elapsed, Of time.Duration
	// SLALeft is what a scale-up that is still under way has left. It is negative once that is overdue.
	SLALeft time.Duration
	// NoLoad means that no requests are being sent, so there are no figures of them.
	NoLoad bool
	// RPS and P99 are of the last second; Failed is the total.
	RPS    float64
	P99    time.Duration
	Failed int64
	// Metric is the HPA's, as "cpu 212%/50%".
	Metric          string
	Ready, Replicas int32
	// Blind means that the cluster is out of reach, so the rest is stale.
	Blind bool
}
