package run

import (
	"errors"
	"slices"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/record"
)

// The findings that stop a run before it has a recording to judge.
const (
	RunInProgress       api.Code = "RunInProgress"
	GeneratorNotStarted api.Code = "GeneratorNotStarted"
	TargetUnsupported   api.Code = "TargetUnsupported"
	TargetURLUnresolved api.Code = "TargetURLUnresolved"
	TLSCABundleMissing  api.Code = "TLSCABundleMissing"
	CheckFailed         api.Code = "CheckFailed"
)

// refusal ends a run with a verdict of its own.
type refusal record.Findings

func (r *refusal) Error() string { return r.Reason }

// refuse is a refusal for one cause.
func refuse(verdict api.Verdict, reason string, findings ...api.Finding) *refusal {
	for i := range findings {
		if findings[i].Severity = api.Critical; verdict == api.Inconclusive {
			findings[i].Severity = api.Warning
		}
	}
	return &refusal{Verdict: verdict, Reason: reason, Findings: findings}
}

// allAtOnce joins problems into one refusal with the worst of their verdicts, or returns nil.
func allAtOnce(problems ...error) error {
	problems = slices.DeleteFunc(problems, func(problem error) bool { return problem == nil })
	if len(problems) <= 1 {
		return errors.Join(problems...)
	}
	all := &refusal{}
	for _, problem := range problems {
		var each *refusal
		if !errors.As(problem, &each) {
			each = refuse(api.Error, problem.Error(), api.Finding{Code: CheckFailed, Message: problem.Error()})
		}
		if each.Verdict.Worse(all.Verdict) {
			all.Verdict, all.Reason = each.Verdict, each.Reason
		}
		all.Findings = append(all.Findings, each.Findings...)
	}
	return all
}

// Refuse is an error that Refused turns into a result with this finding.
func Refuse(finding api.Finding) error { return refuse(api.Error, finding.Message, finding) }
