package api

import (
	"slices"
	"time"
)

// Summary is a result as the cluster stores it, in under 1 KiB.
// Released summaries must be readable for ever: add fields, and change or remove none.
type Summary struct {
	FormatVersion int       `json:"formatVersion"`
	RunID         string    `json:"runId"`
	Command       string    `json:"command"`
	FinishedAt    time.Time `json:"finishedAt"`
	Verdict       Verdict   `json:"verdict"`

	ScaleUpSeconds *float64 `json:"scaleUpSeconds,omitempty"`
	SLASeconds     float64  `json:"slaSeconds,omitempty"`
	FromReplicas   int32    `json:"fromReplicas,omitempty"`
	ToReplicas     int32    `json:"toReplicas,omitempty"`

	RestoredBy      Restorer `json:"restoredBy,omitempty"`
	RecoverySeconds *float64 `json:"recoverySeconds,omitempty"`

	RPS    float64 `json:"rps,omitempty"`
	Sent   int64   `json:"sent,omitempty"`
	Failed int64   `json:"failed,omitempty"`
	P99Ms  float64 `json:"p99Ms,omitempty"`
	// Findings holds the first few codes above Info.
	Findings []Code `json:"findings,omitempty"`

	// Carried is in the annotation only.
	Carried
}

// Carried is what one run hands to the next, also through runs that do not change it.
type Carried struct {
	// LoadEndedAt is when load was last sent to the workload.
	LoadEndedAt time.Time    `json:"loadEndedAt,omitzero"`
	Calibration *Calibration `json:"calibration,omitempty"`
	Knee        *StoredKnee  `json:"knee,omitempty"`
}

// Calibration is a rate that holds while the things in its fingerprint stay the same.
type Calibration struct {
	RPS         float64 `json:"rps"`
	Fingerprint string  `json:"fingerprint"`
}

// summaryCodes keeps a summary within its size.
const summaryCodes = 8

// Summarize shortens a result that has a Run.
func (r *Result) Summarize(finishedAt time.Time) Summary {
	summary := Summary{
		FormatVersion: FormatVersion, RunID: r.Run.ID, Command: r.Run.Command,
		FinishedAt: finishedAt.UTC().Truncate(time.Second), Verdict: r.Verdict,
	}
	if scaleUp := r.ScaleUp; scaleUp != nil {
		summary.ScaleUpSeconds, summary.SLASeconds = scaleUp.Seconds, scaleUp.SLASeconds
		summary.FromReplicas, summary.ToReplicas = scaleUp.FromReplicas, scaleUp.ToReplicas
	}
	if r.Chaos != nil {
		summary.RestoredBy, summary.RecoverySeconds = r.Chaos.RestoredBy, r.Chaos.RecoverySeconds
	}
	if r.Run.Load != nil {
		summary.RPS = r.Run.Load.PeakRPS
	}
	if traffic := r.Traffic; traffic != nil {
		if summary.Sent, summary.Failed = traffic.Sent, traffic.Failed; traffic.LatencyMs != nil {
			summary.P99Ms = traffic.LatencyMs.P99
		}
	}
	for _, finding := range r.Findings {
		if finding.Severity != Info && len(summary.Findings) < summaryCodes && !slices.Contains(summary.Findings, finding.Code) {
			summary.Findings = append(summary.Findings, finding.Code)
		}
	}
	return summary
}
