package run

import (
	"cmp"
	"encoding/json"
	"math"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/analyze"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api/scalevalidation"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/store"
)

// These keep a status far below the size of an object, and a condition within what a CRD allows.
const (
	mostDiagnostics = 50
	mostMessage     = 4000
)

const jobVanished = "LoadgenJobVanished"

// begin clears the last result from a status, which keeps it in its history.
func begin(status *scalevalidation.Status, now metav1.Time, generation int64) {
	clearResult(status)
	status.Phase, status.LastRunTime = scalevalidation.Pending, now
	if meta.FindStatusCondition(status.Conditions, scalevalidation.Finished) != nil {
		meta.SetStatusCondition(&status.Conditions, metav1.Condition{
			Type: scalevalidation.Finished, Status: metav1.ConditionFalse, Reason: "Rescheduled", Message: "Another run has begun.",
			ObservedGeneration: generation, LastTransitionTime: now,
		})
	}
}

func clearResult(status *scalevalidation.Status) {
	meta.RemoveStatusCondition(&status.Conditions, scalevalidation.DisruptionInjected)
	*status = scalevalidation.Status{
		LastRunTime: status.LastRunTime, NextRunTime: status.NextRunTime, History: status.History,
		ObservedGeneration: status.ObservedGeneration, Conditions: status.Conditions,
	}
}

// ending is a result in the terms of a ScaleValidation's status.
type ending struct {
	*api.Result
	at         time.Time
	generation int64
	// alpha is set where the CRD serves only v1alpha1.
	alpha bool
	// again is set once a write has been tried, whose reply may have been lost.
	again bool
}

func (e ending) writeTo(status *scalevalidation.Status) {
	clearResult(status)
	status.Outcome, status.Verdict, status.ObservedGeneration = e.outcome(), e.Verdict, e.generation
	if e.ScaleUp != nil && e.ScaleUp.Seconds != nil {
		status.ScaleUpDuration.Duration = time.Duration(*e.ScaleUp.Seconds * float64(time.Second)).Round(time.Millisecond)
	}
	if e.Traffic != nil {
		status.TotalRequests, status.FailedRequests = &e.Traffic.Sent, &e.Traffic.Failed
	}
	for _, finding := range e.bySeverity()[:min(len(e.Findings), mostDiagnostics)] {
		status.Diagnostics = append(status.Diagnostics, scalevalidation.Diagnostic{
			Type: finding.Code, Severity: finding.Severity, Message: finding.Message, Recommendation: finding.Fix,
		})
	}
	reason, _ := e.reasons()
	e.setCondition(status, scalevalidation.Finished, metav1.ConditionTrue, reason, e.Reason)
	if e.Disruption != nil && e.Disruption.Pod != "" {
		e.setCondition(status, scalevalidation.DisruptionInjected, metav1.ConditionTrue, "PodDeleted", disruptionNotice(e.Result).Message)
	} else if e.Disruption != nil {
		e.setCondition(status, scalevalidation.DisruptionInjected, metav1.ConditionFalse, "Skipped", disruptionNotice(e.Result).Message)
	}
	if e.Verdict != api.Error && !e.Interrupted {
		e.addToHistory(status)
	}
}

func (e ending) setCondition(status *scalevalidation.Status, kind string, holds metav1.ConditionStatus, reason, message string) {
	meta.SetStatusCondition(&status.Conditions, metav1.Condition{
		Type: kind, Status: holds, Reason: reason, Message: message[:min(len(message), mostMessage)],
		ObservedGeneration: e.generation, LastTransitionTime: metav1.NewTime(e.at),
	})
}

func (e ending) addToHistory(status *scalevalidation.Status) {
	summary := e.Summarize(e.at)
	entry := scalevalidation.PastRun{FinishedAt: metav1.NewTime(summary.FinishedAt), Outcome: status.Outcome}
	entry.Summary, _ = json.Marshal(summary) // A summary always encodes.
	// Another CRD drops the run's id, so a first try must not take a run that ended in the same second for this one.
	history := status.History
	if e.again && len(history) > 0 && history[0].FinishedAt.Equal(&entry.FinishedAt) && history[0].Phase == entry.Phase {
		return
	}
	status.History = slices.Insert(history, 0, entry)[:min(len(history)+1, store.HistoryLength)]
}

func (e ending) outcome() scalevalidation.Outcome {
	outcome := scalevalidation.Outcome{Phase: scalevalidation.PhaseOf(e.Verdict), SLAStatus: scalevalidation.Unknown, TrafficIntegrity: scalevalidation.Unknown}
	if outcome.Phase != scalevalidation.Error {
		outcome.SLAStatus, outcome.TrafficIntegrity = e.slaStatus(), e.trafficIntegrity()
	}
	if e.Traffic != nil && e.Traffic.Sent > 0 {
		rate := float64(e.Traffic.Failed) / float64(e.Traffic.Sent)
		if outcome.FailureRateBasisPoints = new(int32(math.Round(10_000 * rate))); e.alpha {
			outcome.FailureRate = &rate
		}
	}
	return outcome
}

func (e ending) slaStatus() scalevalidation.Judgement {
	switch {
	case e.critical(analyze.HPAScaleLatency), e.Traffic == nil && e.critical(api.NoAutoscaler, api.MissingResourceRequests, api.HPAAmbiguous):
		return scalevalidation.Fail
	case e.ScaleUp == nil || e.ScaleUp.Seconds == nil || *e.ScaleUp.Seconds > e.ScaleUp.SLASeconds,
		e.Verdict == api.Fail && (e.Interrupted || e.Has(analyze.GeneratorLimited) || e.Has(analyze.LoadTooShort)):
		return scalevalidation.Unknown
	default:
		return scalevalidation.Pass
	}
}

func (e ending) trafficIntegrity() scalevalidation.Judgement {
	deleted := e.Disruption != nil && e.Disruption.Pod != ""
	switch {
	case e.Verdict == api.Fail && (e.critical(analyze.TrafficFailed, analyze.LatencyExceeded) || deleted && e.critical(analyze.UngracefulDrain)):
		return scalevalidation.Fail
	case e.Traffic == nil || e.Traffic.Sent == 0 || e.Verdict == api.Fail && e.Has(analyze.GeneratorLimited):
		return scalevalidation.Unknown
	default:
		return scalevalidation.Pass
	}
}

func (e ending) critical(codes ...api.Code) bool {
	return slices.ContainsFunc(e.Findings, func(f api.Finding) bool { return f.Severity == api.Critical && slices.Contains(codes, f.Code) })
}

func (e ending) bySeverity() []api.Finding {
	order := []api.Severity{api.Critical, api.Warning, api.Info}
	return slices.SortedStableFunc(slices.Values(e.Findings), func(a, b api.Finding) int {
		return cmp.Compare(slices.Index(order, a.Severity), slices.Index(order, b.Severity))
	})
}

// reasons returns the reason of the Finished condition, and that of an Event if there is more to tell than a verdict.
func (e ending) reasons() (condition, event string) {
	switch {
	case e.Verdict == api.Pass, e.Verdict == api.Warn:
		return "Succeeded", ""
	case e.Verdict == api.Fail:
		return "VerdictFailed", ""
	case e.Interrupted:
		return "Interrupted", "RunErrored"
	case e.Reason == analyze.GeneratorLost:
		return jobVanished, ""
	case e.Verdict == api.Inconclusive:
		return "Inconclusive", ""
	}
	for _, finding := range e.bySeverity() {
		switch code := string(finding.Code); finding.Code {
		case analyze.TargetNotReady:
			return code, "TargetReadyTimeout"
		case TargetUnsupported, TargetURLUnresolved:
			return code, "TargetUnresolvable"
		case ScheduleInvalid, TLSCABundleMissing:
			return code, code
		case GeneratorNotStarted:
			return "LoadgenJobFailed", "LoadgenJobFailed"
		case SpecInvalid:
			return "JobBuildFailed", "RunErrored"
		case api.AccessDenied, SecretMissing, analyze.TrialFailed, analyze.RateRequired:
			return code, "RunErrored"
		}
	}
	return "RunErrored", "RunErrored"
}

func (e ending) notices() (notices []store.Notice) {
	if e.Disruption != nil {
		notices = append(notices, disruptionNotice(e.Result))
	}
	if e.Reason == analyze.GeneratorLost {
		notices = append(notices, store.Notice{Kind: corev1.EventTypeWarning, Reason: jobVanished, Message: e.Reason})
	}
	if _, reason := e.reasons(); reason != "" {
		return append(notices, store.Notice{Kind: corev1.EventTypeWarning, Reason: reason, Message: e.Reason})
	}
	ordered := *e.Result
	ordered.Findings = e.bySeverity()
	return append(notices, store.VerdictNotice(ordered.Summarize(e.at), e.Reason))
}
