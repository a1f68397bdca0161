package analyze

import (
	"slices"
	"time"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
)

// stageList lays stages end to end. The first one that was not reached runs to now, and ends the list.
type stageList struct {
	zero, previous, now time.Duration
	stages              []api.Stage
	broken              bool
}

func (l *stageList) add(name api.StageName, reached moment) {
	if l.broken {
		return
	}
	// Separate watches can deliver a later stage a moment before an earlier one.
	at := max(reached.or(l.now), l.previous)
	l.broken = !reached.reached
	l.stages = append(l.stages, api.Stage{Name: name, AtSeconds: seconds(at - l.zero), Seconds: seconds(at - l.previous), Unfinished: l.broken})
	l.previous = at
}

func (a *Analysis) addPodStages(list *stageList, reached [podStages]moment) {
	for stage := range podStages {
		// Without the right to watch endpoints, that stage is not known at all.
		if stage != inEndpoints || len(a.pods.endpoints) > 0 {
			list.add(stage.name(), reached[stage])
		}
	}
}

func (a *Analysis) describeScaleUp(t timing) *api.ScaleUp {
	start := a.clockStart()
	scaleUp := &api.ScaleUp{
		SLASeconds: seconds(a.run.SLA), StartedAt: a.wallTime(start), Steps: []api.Step{},
		FromReplicas: a.scaling.from, ToReplicas: a.scaling.from, ReadyReplicas: a.pods.counts[ready],
	}
	if t.step == nil {
		return scaleUp
	}
	scaleUp.ToReplicas = a.scaling.highest().to
	scaleUp.DecisionSeconds = secondsPtr(a.firstDecision() - start)
	if t.until.reached {
		scaleUp.Seconds = secondsPtr(t.length())
	}
	scaleUp.SlowestStage = slowestStage(a.criticalPath(t)).Name

	previous := start
	for i, s := range a.scaling.steps {
		list := stageList{zero: start, previous: previous, now: a.now}
		if i == 0 {
			list.add(api.StageMetric, a.metricOver(start))
		}
		list.add(api.StageDecision, moment{s.decided, true})
		a.addPodStages(&list, s.reached)
		described := api.Step{FromReplicas: s.from, ToReplicas: s.to, Stages: list.stages}
		if s.reached[ready].reached {
			described.Seconds = secondsPtr(s.reached[ready].at - a.stepOrigin(s, start))
		}
		scaleUp.Steps, previous = append(scaleUp.Steps, described), s.decided
	}
	for _, p := range a.pods.newPods {
		list := stageList{zero: start, previous: p.reached[created].at, now: a.now}
		a.addPodStages(&list, p.reached)
		scaleUp.Pods = append(scaleUp.Pods, api.NewPod{Name: p.Name, Stages: list.stages, TookTraffic: p.traffic.verdict()})
	}
	return scaleUp
}

// criticalPath splits the time that is held against the SLA into stages. Under a flat load
// with several steps, the decision is the last of them.
func (a *Analysis) criticalPath(t timing) []api.Stage {
	list := stageList{zero: t.from, previous: t.from, now: t.horizon}
	if start := a.clockStart(); t.from == start {
		list.add(api.StageMetric, a.metricOver(start))
	}
	if t.step == nil || !t.until.reached && t.step.reached[ready].reached {
		list.add(api.StageDecision, moment{})
		return list.stages
	}
	list.add(api.StageDecision, moment{t.step.decided, true})
	for stage := range ready + 1 {
		list.add(stage.name(), t.step.reached[stage])
	}
	return list.stages
}

func slowestStage(stages []api.Stage) api.Stage {
	return slices.MaxFunc(stages, func(x, y api.Stage) int { return int((x.Seconds - y.Seconds) * 1000) })
}
