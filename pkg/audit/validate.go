package audit

import (
	"maps"
	"slices"
	"strings"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/audit/model"
)

// AtReplicas runs every check on one workload as if it had that many replicas, for a load test's report.
// It leaves out what the test shows by itself: that there is no autoscaler, that it is at its maximum,
// or that it has no metrics, which is true of any new workload at first.
func AtReplicas(snapshot *model.Snapshot, target api.ObjectRef, replicas int) []api.Finding {
	findings := Run(snapshot, Options{Checks: AllChecks(), Target: &target, replicas: &replicas}).Findings
	findings = slices.DeleteFunc(findings, func(f api.Finding) bool {
		return f.Code == api.NoAutoscaler || f.Code == api.HPAAtMaxReplicas || f.Code == api.MetricsUnavailable || f == snapshot.Unlisted[f.Object]
	})
	if len(snapshot.Unlisted) == 0 {
		return findings
	}
	// A caller with the least rights that a run needs would otherwise get a page of these.
	return append(findings, api.Finding{Code: api.NotChecked, Severity: api.Info, Object: target.String(), Fix: target.Kubectl("scale-sentry audit"),
		Message: "The audit left out what depends on kinds that could not be listed: " + strings.Join(slices.Sorted(maps.Keys(snapshot.Unlisted)), ", ") + "."})
}
