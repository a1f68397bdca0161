package analyze

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
)

// hpaWriter is the field manager of the HPA controller.
const hpaWriter = "kube-controller-manager"

// judgeInterference reports whether something other than the load and the HPA moved the workload.
func (a *Analysis) judgeInterference(result *api.Result) bool {
	if a.scaling.changed != "" {
		a.judgeChanged(result)
		return true
	}
	if change, found := a.scaling.unclaimed(); found {
		if _, unseen := a.gaps.during(change.at, change.at+confirmWithin); unseen || a.cutShort() && a.now-change.at < time.Second {
			return false // The HPA's word may have been missed; judgeGaps or the interruption has the say.
		}
		a.conclude(result, api.Inconclusive, "Something other than the HPA set the replica count.", a.otherWriter(change))
		return true
	}
	if len(a.scaling.steps) > 0 && a.firstDecision() <= a.measured().start() {
		a.conclude(result, api.Inconclusive, "The HPA raised the count before the load began.", api.Finding{
			Code: TargetNotSteady, Message: "Other traffic caused this scale-up. Run again when the workload is at rest.",
		})
		return true
	}
	return false
}

// meddledWith reports whether someone else has moved the workload whose scale-up is being timed.
func (a *Analysis) meddledWith() bool {
	change, unclaimed := a.scaling.unclaimed()
	return a.run.SLA > 0 && (a.scaling.changed != "" || unclaimed && a.now-change.at > confirmWithin && !a.blind())
}

func (a *Analysis) judgeChanged(result *api.Result) {
	changed := cmp.Or(a.scaling.changed, "The workload was deleted")
	result.Judge(api.Inconclusive, changed+" in mid-run.")
	result.AddUnsaid(api.Finding{
		Code: TargetChanged, Severity: api.Warning, Object: a.target(),
		Message: changed + " while the load ran, so the pods that came and went say nothing of it. Run again once it is at rest.",
	})
}

func (a *Analysis) judgeTakenAway(result *api.Result) {
	change, emptied := a.scaling.emptied()
	if !emptied || a.scaling.deleted() {
		a.judgeChanged(result)
		return
	}
	result.Judge(api.Inconclusive, "Someone scaled the workload to zero in mid-run.")
	result.AddUnsaid(a.otherWriter(change))
}

// noteOtherWriter is for a run that does not watch the HPA, and whose verdict does not rest on the count.
func (a *Analysis) noteOtherWriter(result *api.Result) {
	if i := slices.IndexFunc(a.scaling.changes, func(c countChange) bool { return c.writer != "" && c.writer != hpaWriter }); i >= 0 {
		result.Add(a.otherWriter(a.scaling.changes[i]))
	}
}

func (a *Analysis) otherWriter(change countChange) api.Finding {
	return api.Finding{
		Code: OtherWriter, Severity: api.Warning, Object: a.target(),
		Message: fmt.Sprintf("%s changed the count from %d to %d, %s into the load. If it is a GitOps controller, take spec.replicas out of the manifest that it applies.",
			cmp.Or(change.writer, "Another writer"), change.from, change.to, spoken(change.at-a.measured().start())),
		Fix: a.workload().Kubectl("get", "--show-managed-fields", "-o", "yaml"),
	}
}
