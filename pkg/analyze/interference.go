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

// meddling is something that someone else did to the workload, after which the load shows nothing of it.
type meddling struct {
	reason  string
	finding api.Finding
}

// meddlingAfter gives the HPA that long to own up to a new count. It returns nil if the run can still be judged.
func (a *Analysis) meddlingAfter(patience time.Duration) *meddling {
	s := &a.scaling
	if change, emptied := s.emptied(); emptied && !s.deleted() {
		return &meddling{"Someone scaled the workload to zero in mid-run.", a.otherWriter(change)}
	}
	// Traffic alone can be judged across a rollout. A scale-up or a deletion cannot: other pods came and went too.
	if s.deleted() || s.changed != "" && (a.run.SLA > 0 || a.disruption.removal != nil) {
		changed := cmp.Or(s.changed, "The workload was deleted")
		return &meddling{changed + " in mid-run.", a.targetChanged(changed, "so the pods that came and went say nothing of it. Run again once it is at rest.")}
	}
	if change, found := s.unclaimed(); found && a.run.SLA > 0 && a.now-change.at >= patience {
		if _, unseen := a.gaps.during(change.at, change.at+confirmWithin); !unseen { // Else judgeGaps has the say.
			return &meddling{"Something other than the HPA set the replica count.", a.otherWriter(change)}
		}
	}
	return nil
}

// meddling is what the verdict rests on. A run that ended by itself has already waited for the HPA's word.
func (a *Analysis) meddling() *meddling {
	if a.cutShort() {
		return a.meddlingAfter(time.Second)
	}
	return a.meddlingAfter(0)
}

// judgeUnrest reports whether the scale-up was under way before the load could have caused it.
func (a *Analysis) judgeUnrest(result *api.Result) bool {
	early := len(a.scaling.steps) > 0 && a.firstDecision() <= a.measured().start()
	if early {
		a.conclude(result, api.Inconclusive, "The HPA raised the count before the load began.", api.Finding{
			Code: TargetNotSteady, Message: "Other traffic caused this scale-up. Run again when the workload is at rest.",
		})
	}
	return early
}

// noteOthers is for a run that does not watch the HPA, and whose verdict does not rest on the pods.
func (a *Analysis) noteOthers(result *api.Result) {
	if i := slices.IndexFunc(a.scaling.changes, func(c countChange) bool { return c.writer != "" && c.writer != hpaWriter }); i >= 0 {
		result.Add(a.otherWriter(a.scaling.changes[i]))
	}
	if a.scaling.changed != "" {
		result.Add(a.targetChanged(a.scaling.changed, "and the traffic figures include what that cost."))
	}
}

func (a *Analysis) targetChanged(how, consequence string) api.Finding {
	return api.Finding{Code: TargetChanged, Severity: api.Warning, Object: a.target(), Message: how + " while the load ran, " + consequence}
}

func (a *Analysis) otherWriter(change countChange) api.Finding {
	return api.Finding{
		Code: OtherWriter, Severity: api.Warning, Object: a.target(),
		Message: fmt.Sprintf("%s changed the count from %d to %d, %s into the load. If it is a GitOps controller, take spec.replicas out of the manifest that it applies.",
			cmp.Or(change.writer, "Another writer"), change.from, change.to, spoken(change.at-a.measured().start())),
		Fix: a.workload().Kubectl("get", "--show-managed-fields", "-o", "yaml"),
	}
}
