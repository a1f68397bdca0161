package analyze

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
)

// A stage is a cause if it never ended, or took this long and either a fifth of the whole or
// all that the scale-up was late by.
const leastCauseSeconds = 3

// causes names what made a scale-up slow, each from the cluster's own word.
func (a *Analysis) causes(t timing, path []api.Stage) (findings []api.Finding) {
	elapsed := t.length().Seconds()
	late := elapsed - a.run.SLA.Seconds()*passPercent/100
	for _, stage := range path {
		if !stage.Unfinished && stage.Seconds < max(leastCauseSeconds, min(elapsed/5, late)) {
			continue
		}
		took := fmt.Sprintf("%.1f s", stage.Seconds)
		if stage.Unfinished {
			took += " and counting"
		}
		if finding, found := a.stageCause(t.step, stage, took); found {
			findings = append(findings, finding)
		}
	}
	return findings
}

func (a *Analysis) stageCause(s *step, stage api.Stage, took string) (api.Finding, bool) {
	hpa, namespace := a.scaling.hpa.Object, shellescape.Quote(a.workload().Namespace)
	switch stage.Name {
	case api.StageDecision:
		if a.scaling.held != "" {
			settings := a.scaling.settings()
			free := fmt.Sprintf(`{"stabilizationWindowSeconds":0,"selectPolicy":"Max","policies":[{"type":"Pods","value":%d,"periodSeconds":15}]}`, a.scaling.hpa.Max)
			return api.Finding{
				Code: api.HPAPolicyLimited, Object: hpa.String(),
				Message: fmt.Sprintf("Its scale-up behaviour held the HPA back for %s: %s.", took, a.scaling.held),
				Fix:     settings.Apply(settings.ScaleUpPatch(free)),
			}, true
		}
		last, _ := latest(a.readings())
		return api.Finding{
			Code: HPANoReaction, Object: hpa.String(), Fix: hpa.Kubectl("describe"),
			Message: fmt.Sprintf("The HPA did not act for %s, with %s.", took, last),
		}, stage.Unfinished
	case api.StageCreated:
		if refusal, found := parseQuotaRefusal(a.scaling.failedCreate); found {
			return api.Finding{
				Code: api.QuotaExceeded, Object: api.ObjectRef{Kind: "ResourceQuota", Namespace: a.workload().Namespace, Name: refusal.quota}.String(),
				Message: fmt.Sprintf("New pods were refused for %s: %s.", took, refusal.text),
				Fix:     a.quotaFix(refusal),
			}, true
		}
		return api.Finding{
			Code: PodsPending, Fix: "kubectl events --types=Warning -n " + namespace,
			Message: fmt.Sprintf("The new pods were not all created for %s. %s", took,
				cmp.Or(a.scaling.failedCreate, "Their controller may create them one at a time, as a StatefulSet does unless its podManagementPolicy is Parallel.")),
		}, true
	case api.StageScheduled:
		p := a.heldUp(s, scheduled)
		return api.Finding{
			Code: PodsPending, Fix: a.podCommand("describe", p),
			Message: fmt.Sprintf("Pod %s waited %s for a node. %s", p.Name, took, p.unschedulable),
		}, true
	case api.StageStarted:
		p := a.heldUp(s, started)
		if p.pull != "" {
			return api.Finding{
				Code: SlowImagePull, Fix: a.podCommand("describe", p),
				Message: fmt.Sprintf("Pod %s waited %s for its image: %s. Make the image smaller, or keep it on the nodes.", p.Name, took, p.pull),
			}, true
		}
		return api.Finding{
			Code: SlowReadiness, Fix: a.podCommand("describe", p),
			Message: fmt.Sprintf("The containers of pod %s took %s to start; init containers and volumes come first. %s %s", p.Name, took, p.Waiting, p.Detail),
		}, true
	case api.StageReady:
		p := a.heldUp(s, ready)
		return api.Finding{
			Code: SlowReadiness, Fix: a.podCommand("describe", p),
			Message: fmt.Sprintf("Pod %s took %s from running to Ready. Shorten its start-up, or its probes' initialDelaySeconds and periodSeconds.", p.Name, took),
		}, true
	default:
		return api.Finding{}, false
	}
}

// heldUp returns the new pod that a step waited for at a stage: the one that completed it,
// or if none has, the one that has waited there longest.
func (a *Analysis) heldUp(s *step, stage podStage) *pod {
	found, done := &pod{}, s.reached[stage]
	for _, p := range a.pods.newPods {
		passed, waiting := p.reached[stage], p.reached[stage-1]
		switch {
		case done.reached && passed.reached && passed.at <= done.at && passed.at >= found.reached[stage].at,
			!done.reached && !passed.reached && waiting.reached && !p.Leaving && waiting.at < found.reached[stage-1].or(a.now+1):
			found = p
		}
	}
	return found
}

func (a *Analysis) podCommand(verb string, p *pod) string {
	return api.ObjectRef{Kind: "Pod", Namespace: a.workload().Namespace, Name: p.Name}.Kubectl(verb)
}

// crowdedOut finds a scale-up whose missing pods would have fitted into what the generators hold.
func (a *Analysis) crowdedOut(t timing) (api.Finding, bool) {
	if t.step == nil {
		return api.Finding{}, false
	}
	finding := api.Finding{Code: GeneratorLimited}
	if refusal, found := parseQuotaRefusal(a.scaling.failedCreate); found && !t.step.reached[created].reached {
		finding.Message = fmt.Sprintf("Quota %s would have had room for the %d missing pods without the generator: %s.",
			refusal.quota, t.step.to-a.pods.counts[created], refusal.text)
		finding.Fix = a.quotaFix(refusal)
		return finding, !slices.ContainsFunc(refusal.resources, func(r quotaResource) bool { return a.quotaNeed(r)-a.fleetShare(r.name) > r.limited+1e-9 })
	}
	if !t.step.reached[created].reached || t.step.reached[scheduled].reached {
		return finding, false
	}
	p, missing, fits := a.heldUp(t.step, scheduled), float64(t.step.to-a.pods.counts[scheduled]), false
	for _, resource := range []string{"cpu", "memory"} {
		if strings.Contains(p.unschedulable, "Insufficient "+resource) {
			if fits = missing*amountOf(p.Requests, resource) <= a.fleetShare(resource); !fits {
				break
			}
		}
	}
	finding.Message = fmt.Sprintf("The %g pods that found no node ask for no more than the generator holds. %s", missing, p.unschedulable)
	finding.Fix = "--pod-node-selector KEY=VALUE   # a node that the workload does not use"
	return finding, fits
}

// fleetShare is what all generators count for. A quota's "cpu" and "memory" mean requests.
func (a *Analysis) fleetShare(resource string) float64 {
	return float64(a.fleet.Pods) * max(a.generatorShare(resource), a.generatorShare("requests."+resource))
}
