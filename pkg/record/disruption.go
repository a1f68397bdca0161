package record

import "time"

// DisruptionPlan is the deletion that a validation was asked for, and how its pods are set to stop.
type DisruptionPlan struct {
	// At counts from the first request.
	At           time.Duration `json:"at"`
	Container    string        `json:"container"`
	GraceSeconds int64         `json:"graceSeconds"`
	// SleepSeconds is the least that the preStop hook takes. OtherHook marks one that is not a plain sleep.
	SleepSeconds int64 `json:"sleepSeconds,omitempty"`
	OtherHook    bool  `json:"otherHook,omitempty"`
}

// Throttling is the kubelet's running count of a container's CFS periods.
type Throttling struct {
	Pod       string `json:"pod"`
	Container string `json:"container"`
	Periods   int64  `json:"periods"`
	Throttled int64  `json:"throttled"`
	// Limit is in cores.
	Limit float64 `json:"limit"`
}

func (*DisruptionPlan) kind() string { return "disruptionPlan" }
func (*Throttling) kind() string     { return "throttling" }
