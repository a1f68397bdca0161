package analyze

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/restore"
)

// reportableOutage is the shortest outage that an owner's status is expected to show.
const reportableOutage = time.Second

// restorer says who brought the count back, or "".
func (f *fault) restorer() api.Restorer {
	switch writer := f.backAs.Writer; {
	case f.undone != nil && f.undone.By == api.ByPlugin:
		return api.ByPlugin
	case f.undone != nil && !f.deleted && (writer == "" || writer == restore.FieldManager):
		return f.undone.By
	case writer == "" || writer == restore.FieldManager:
		return ""
	case strings.HasPrefix(writer, "kubectl") || slices.Contains([]string{"oc", "helm", "k9s", "Mozilla"}, writer):
		return api.ByUser
	default:
		return api.ByController
	}
}

// scaleZeroSpoilt says what kept a scale to zero from testing anything, or returns no code.
func (a *Analysis) scaleZeroSpoilt(r recovery) (code api.Code, reason, message string) {
	f := &a.fault
	lasted := fmt.Sprintf("%s into a fault of %s", spoken(r.from-f.injected.at), f.plan.TTL)
	switch by := f.restorer(); {
	case !f.zeroed.reached:
		return ChaosHadNoEffect, "The count never went to zero.", "The API server took the patch and kept the count, as a mutating webhook can make it do."
	case by == api.ByUser:
		return OtherWriter, "Someone else set the count in mid-run.", fmt.Sprintf("%s set it to %d, %s. That count stands.", f.backAs.Writer, f.backAs.Replicas, lasted)
	case !r.ready.reached && a.scaling.replicas() == 0:
		return OtherWriter, "Someone else has set the count to zero.", fmt.Sprintf("%s set it last. That count stands.", cmp.Or(a.scaling.workload.Writer, "Another writer"))
	case by == api.ByController:
		return "", "", ""
	case f.undone != nil && f.undone.RestorerLost != "":
		return RestorerLost, "The restorer was lost, so the fault was undone early.", fmt.Sprintf("The restorer's pod %s %s.", f.undone.RestorerLost, lasted)
	case by != api.ByPlugin && by != api.ByRestorer:
		return ChaosEndedEarly, "The fault was reverted from elsewhere.", fmt.Sprintf("The count came back %s, as by `chaos revert`.", lasted)
	case !f.podsGone.reached:
		return ChaosHadNoEffect, "The pods did not go.", fmt.Sprintf("The count was zero for %s, and no fewer than %s stayed Ready.", spoken(r.from-f.injected.at), api.Plural(f.lowest, "pod"))
	default:
		return "", "", ""
	}
}

// judgeManagers holds against an owner or a GitOps controller what it should have done about the outage.
func (a *Analysis) judgeManagers(result *api.Result, r recovery) {
	f, verdict := &a.fault, api.Warn
	if f.plan.ExpectReconcile {
		verdict = api.Fail
	}
	var expected []string
	for _, manager := range f.plan.Managers {
		if manager.Reconciles() {
			expected = append(expected, manager.String())
		}
	}
	switch reconciled, atZero := f.restorer() == api.ByController, spoken(r.from-f.injected.at); {
	case reconciled && f.backAs.Replicas != f.original:
		a.conclude(result, api.Warn, "A controller restored another count than the workload had.", api.Finding{
			Code: OtherWriter, Message: fmt.Sprintf("%s set it to %d after %s; it had been %d. That count stands.", f.backAs.Writer, f.backAs.Replicas, atZero, f.original),
		})
	case reconciled && result.Verdict == api.Pass:
		result.Reason = fmt.Sprintf("%s restored the count after %s. %s", f.backAs.Writer, atZero, result.Reason)
	case !reconciled && (len(expected) > 0 || f.plan.ExpectReconcile):
		a.conclude(result, verdict, "No controller restored the count.", api.Finding{
			Code: OwnerDidNotReconcile, Message: fmt.Sprintf("The count stayed at zero for %s, until the %s restored it. Managed by: %s.",
				atZero, f.restorer(), cmp.Or(strings.Join(expected, ", "), "nothing that could be found")),
		})
	}

	outage := r.ready.or(a.now) - f.podsGone.at
	if f.owner != nil && !f.reported.reached && f.podsGone.reached && outage >= reportableOutage {
		a.conclude(result, verdict, "The owner's status did not show the outage.", api.Finding{
			Code: OwnerDidNotReport, Object: f.owner.Owner.String(), Fix: f.owner.Owner.Kubectl("get", "-o", "jsonpath={.status}"),
			Message: fmt.Sprintf("Through an outage of %s, its status kept saying %s.", spoken(outage), cmp.Or(strings.Join(f.owner.Signals, ", "), "nothing about health")),
		})
	}
}

// noteLingering tells of pods that were out of service, and may have gone on with other work.
func (a *Analysis) noteLingering(result *api.Result, r recovery) {
	if _, running := a.exits(r.from); running > 0 {
		result.Add(api.Finding{
			Code: PodsStillRunning, Severity: api.Info, Object: a.target(),
			Message: fmt.Sprintf("%d of the old pods were terminating and had not exited when the count came back after %s.", running, spoken(r.from-a.fault.injected.at)),
		})
	}
}
