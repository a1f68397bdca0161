package api

import (
	"slices"
	"time"
)

// ScaleUp is how the workload grew. Times count from StartedAt.
type ScaleUp struct {
	// Seconds is the time that is held against the SLA. It is absent if the pods were never Ready.
	Seconds *float64 `json:"seconds,omitempty"`
	// DecisionSeconds is when the HPA first raised the count.
	DecisionSeconds *float64  `json:"decisionSeconds,omitempty"`
	SLASeconds      float64   `json:"slaSeconds"`
	StartedAt       time.Time `json:"startedAt"`
	FromReplicas    int32     `json:"fromReplicas"`
	// ToReplicas is the highest count that the HPA asked for.
	ToReplicas    int32     `json:"toReplicas"`
	ReadyReplicas int32     `json:"readyReplicas"`
	SlowestStage  StageName `json:"slowestStage,omitempty"`
	Steps         []Step    `json:"steps"`
	Pods          []NewPod  `json:"pods,omitempty"`
	// SuggestedRPS comes with LoadTooLight, where a rate can be worked out.
	SuggestedRPS float64 `json:"suggestedRps,omitempty"`
}

// Step is one raise of the count.
type Step struct {
	FromReplicas int32 `json:"fromReplicas"`
	ToReplicas   int32 `json:"toReplicas"`
	// Seconds runs to Ready: from the clock's start for the first step, from its decision for a later one.
	Seconds *float64 `json:"seconds,omitempty"`
	Stages  []Stage  `json:"stages"`
}

// StageName is a point that a step or a pod passes.
type StageName string

// The stages, in order.
const (
	StageMetric    StageName = "MetricOverTarget"
	StageDecision  StageName = "Decision"
	StageCreated   StageName = "Created"
	StageScheduled StageName = "Scheduled"
	StageStarted   StageName = "Started"
	StageReady     StageName = "Ready"
	StageEndpoints StageName = "InEndpoints"
)

// Stage is when a point was reached, and how long that took from the point before.
type Stage struct {
	Name      StageName `json:"name"`
	AtSeconds float64   `json:"atSeconds"`
	Seconds   float64   `json:"seconds"`
	// Unfinished means that the point was not reached; the times then run to the end of the run.
	Unfinished bool `json:"unfinished,omitempty"`
}

// LongestStages gives each stage once, from the step in which it took longest.
func LongestStages(steps []Step) (longest []Stage) {
	for _, step := range steps {
		for _, stage := range step.Stages {
			if i := slices.IndexFunc(longest, func(s Stage) bool { return s.Name == stage.Name }); i < 0 {
				longest = append(longest, stage)
			} else if stage.Seconds > longest[i].Seconds {
				longest[i] = stage
			}
		}
	}
	return longest
}

// NewPod is a pod that was created during the load.
type NewPod struct {
	Name   string  `json:"name"`
	Stages []Stage `json:"stages"`
	// TookTraffic is absent where that could not be told.
	TookTraffic *bool `json:"tookTraffic,omitempty"`
}
