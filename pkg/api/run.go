package api

import "time"

// Run says what was run where.
type Run struct {
	ID         string     `json:"id"`
	Command    string     `json:"command"`
	Version    string     `json:"version"`
	StartedAt  time.Time  `json:"startedAt"`
	Seconds    float64    `json:"seconds"`
	Context    string     `json:"context,omitempty"`
	Target     *ObjectRef `json:"target,omitempty"`
	Autoscaler *ObjectRef `json:"autoscaler,omitempty"`
	URL        string     `json:"url,omitempty"`
	Protocol   string     `json:"protocol,omitempty"`
	// MaxP99Ms is the limit on latency, if one was given.
	MaxP99Ms float64 `json:"maxP99Ms,omitempty"`
	Load     *Load   `json:"load,omitempty"`
}

// RateSource is where a run's rate came from.
type RateSource string

// The sources.
const (
	RateGiven      RateSource = "given"
	RateCalibrated RateSource = "calibrated"
	RateReused     RateSource = "reused"
	RateDefault    RateSource = "default"
)

// Load is the load that was offered.
type Load struct {
	Pattern       string     `json:"pattern"`
	RPS           float64    `json:"rps"`
	PeakRPS       float64    `json:"peakRps"`
	RateSource    RateSource `json:"rateSource"`
	WarmupSeconds float64    `json:"warmupSeconds,omitempty"`
	// Course says in words how the rate moves, and for how long.
	Course string `json:"course,omitempty"`
	// StartedAt is when the first request was due, and Seconds how long requests were sent.
	StartedAt  time.Time   `json:"startedAt,omitzero"`
	Seconds    float64     `json:"seconds"`
	Generators []Generator `json:"generators,omitempty"`
}

// Generator is one source of load, and how well its clock is known.
type Generator struct {
	Name               string  `json:"name"`
	ClockOffsetSeconds float64 `json:"clockOffsetSeconds"`
	ClockUncertaintyMs float64 `json:"clockUncertaintyMs"`
}

// NetworkPath is the way by which requests reach a workload.
type NetworkPath string

// The ways.
const (
	ClusterIP NetworkPath = "ClusterIP"
	Ingress   NetworkPath = "Ingress"
	Gateway   NetworkPath = "Gateway"
)
