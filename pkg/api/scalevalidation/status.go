package scalevalidation

import (
	"encoding/json"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
)

// Phase is where a validation stands. Its values are all that the scale-sentry controller's CRD
// allows, so one status fits that CRD and ours.
type Phase string

// The phases that we write.
const (
	Pending   Phase = "Pending"
	Running   Phase = "Running"
	Succeeded Phase = "Succeeded"
	Failed    Phase = "Failed"
	Error     Phase = "Error"
)

// Judgement is the verdict on one of the two claims.
type Judgement string

// The judgements.
const (
	Pass    Judgement = "Pass"
	Fail    Judgement = "Fail"
	Unknown Judgement = "Unknown"
)

// The types of condition.
const (
	Finished           = "Finished"
	DisruptionInjected = "DisruptionInjected"
)

// Status is the latest run, and the results before it.
type Status struct {
	Outcome            `json:",inline"`
	Verdict            api.Verdict        `json:"verdict,omitempty" enum:"Pass,Warn,Fail,Inconclusive,Error" doc:"The verdict, which the phase gives more coarsely."`
	ScaleUpDuration    metav1.Duration    `json:"scaleUpDuration,omitzero" doc:"The time that was held against the SLA."`
	TotalRequests      *int64             `json:"totalRequests,omitempty" doc:"Requests sent outside the warm-up."`
	FailedRequests     *int64             `json:"failedRequests,omitempty"`
	Diagnostics        []Diagnostic       `json:"diagnostics,omitempty" doc:"The findings, the most severe first."`
	LastRunTime        metav1.Time        `json:"lastRunTime,omitzero" doc:"When the latest run began."`
	NextRunTime        metav1.Time        `json:"nextRunTime,omitzero" doc:"Absent unless a schedule is being kept and is not suspended."`
	History            []PastRun          `json:"history,omitempty" doc:"The last ten results, newest first."`
	ObservedGeneration int64              `json:"observedGeneration,omitempty" doc:"The generation that the result is of."`
	Conditions         []metav1.Condition `json:"conditions,omitempty" doc:"Finished and DisruptionInjected."`
}

// Outcome is what the status and its history have in common.
type Outcome struct {
	Phase                  Phase     `json:"phase,omitempty" enum:"Pending,Running,Succeeded,Failed,Error,Terminating"`
	SLAStatus              Judgement `json:"slaStatus,omitempty" enum:"Pass,Fail,Unknown"`
	TrafficIntegrity       Judgement `json:"trafficIntegrity,omitempty" enum:"Pass,Fail,Unknown"`
	FailureRateBasisPoints *int32    `json:"failureRateBasisPoints,omitempty" doc:"Failed requests in 10,000."`
	FailureRate            *float64  `json:"failureRate,omitempty" doc:"The same from 0 to 1, where the CRD has only v1alpha1."`
}

// Diagnostic is a finding.
type Diagnostic struct {
	Type           api.Code     `json:"type"`
	Severity       api.Severity `json:"severity" enum:"Info,Warning,Critical"`
	Message        string       `json:"message"`
	Recommendation string       `json:"recommendation,omitempty"`
}

// PastRun is one entry of the history.
type PastRun struct {
	FinishedAt metav1.Time `json:"finishedAt"`
	Outcome    `json:",inline"`
	// Summary stays raw, so that it keeps whatever fields a later release gave it.
	Summary json.RawMessage `json:"summary,omitempty" doc:"The figures that the history command shows."`
}

// PhaseOf is the phase in which a verdict leaves a validation.
func PhaseOf(verdict api.Verdict) Phase {
	switch verdict {
	case api.Pass, api.Warn:
		return Succeeded
	case api.Fail:
		return Failed
	default:
		return Error
	}
}

// Summarize returns the stored summary, or what can be told without one, which another CRD drops.
func (r PastRun) Summarize() api.Summary {
	var summary api.Summary
	if json.Unmarshal(r.Summary, &summary) == nil && summary.Verdict != "" {
		return summary
	}
	summary = api.Summary{FormatVersion: api.FormatVersion, Command: "validate", FinishedAt: r.FinishedAt.UTC(), Verdict: api.Inconclusive}
	switch r.Phase {
	case Succeeded:
		summary.Verdict = api.Pass
	case Failed:
		summary.Verdict = api.Fail
	}
	return summary
}
