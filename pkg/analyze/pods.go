package analyze

import (
	"slices"
	"time"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/record"
)

// podStage is a point that a pod passes on its way to serving.
type podStage int

const (
	created podStage = iota
	scheduled
	started
	ready
	inEndpoints
	podStages
)

func (s podStage) name() api.StageName {
	return [podStages]api.StageName{api.StageCreated, api.StageScheduled, api.StageStarted, api.StageReady, api.StageEndpoints}[s]
}

// stageCounts holds how many pods are at or past each stage.
type stageCounts [podStages]int32

type pod struct {
	record.Pod
	// isNew marks a pod that was created during the measured load.
	isNew bool
	// slices counts the EndpointSlices that list it as ready: two, for a dual-stack Service.
	slices  int
	reached [podStages]moment
	// readySince restarts whenever it turns Ready again.
	readySince      time.Duration
	containersReady moment
	probePeriod     time.Duration
	// unschedulable and pull are the last words of the scheduler and of the image's download.
	unschedulable, pull string
	usage               *record.PodUsage
	// restingCPU is its use before any load.
	restingCPU float64
	traffic    podTraffic
}

// roster follows the target's pods.
type roster struct {
	byName    map[string]*pod
	newPods   []*pod
	endpoints map[string][]string
	counts    stageCounts
	measuring bool
	// moves and exits are those of the measured load; exits is by UID.
	moves []endpointMove
	exits map[string]moment
}

// endpointMove is a pod entering or leaving the Service's ready endpoints.
type endpointMove struct {
	at     time.Duration
	pod    string
	joined bool
}

func newRoster() roster {
	return roster{byName: map[string]*pod{}, endpoints: map[string][]string{}, exits: map[string]moment{}}
}

func (r *roster) begin() { r.measuring = true }

func (p *pod) stages() [podStages]bool {
	here := p.UID != "" && !p.Leaving
	return [podStages]bool{here, here && p.Scheduled, here && (p.Started || p.Ready), here && p.Ready, here && p.slices > 0}
}

func (p *pod) isReady() bool { return p.stages()[ready] }

// change applies an edit to the pod of that name, and keeps the counts and its times in step.
// Watches do not keep order among themselves, so an endpoint may be seen before its pod.
func (r *roster) change(now time.Duration, name string, edit func(*pod) *pod) {
	p := r.byName[name]
	if p == nil {
		p = &pod{}
	}
	before := p.stages()
	p = edit(p)
	r.byName[name] = p
	for stage, past := range p.stages() {
		if before[stage] {
			r.counts[stage]--
		}
		if past {
			r.counts[stage]++
			p.reached[stage].reach(now)
		}
	}
	if p.slices == 0 && (p.Leaving || p.UID == "") {
		delete(r.byName, name)
	}
}

func (r *roster) addPod(now time.Duration, event *record.Pod) {
	if event.Exited && r.measuring && !r.exits[event.UID].reached {
		r.exits[event.UID] = moment{now, true}
	}
	r.change(now, event.Name, func(p *pod) *pod {
		if p.UID != event.UID && !event.Leaving { // A StatefulSet reuses names.
			p = &pod{slices: p.slices, isNew: r.measuring}
			if p.isNew {
				r.newPods = append(r.newPods, p)
			}
		}
		if event.Ready && !p.Ready {
			p.readySince = now
			if p.UID == "" && !p.isNew {
				p.readySince = min(now, event.ReadySince)
			}
		}
		if event.ContainersReady {
			p.containersReady.reach(now)
			p.probePeriod = event.ProbePeriod
		}
		switch event.Waiting {
		case "Unschedulable", "SchedulingGated":
			p.unschedulable = event.Detail
		case "ErrImagePull", "ImagePullBackOff", "ErrImageNeverPull":
			p.pull = event.Detail
		}
		p.Pod = *event
		return p
	})
}

func (r *roster) addEndpoints(now time.Duration, event *record.Endpoints) {
	adjust := func(names []string, by int) {
		for _, name := range names {
			r.change(now, name, func(p *pod) *pod {
				if r.measuring && min(p.slices, p.slices+by) == 0 {
					r.moves = append(r.moves, endpointMove{now, name, by > 0})
				}
				p.slices += by
				return p
			})
		}
	}
	adjust(event.Ready, 1)
	adjust(r.endpoints[event.Slice], -1)
	r.endpoints[event.Slice] = event.Ready
}

func (r *roster) addNotice(event *record.Notice) {
	p := r.byName[event.Name]
	if p != nil && event.Kind == "Pod" && (event.Reason == "Pulling" || event.Reason == "Pulled" && p.pull != "") {
		p.pull = event.Message
	}
}

// ready lists the Ready pods by name, so that sums over them come out the same every time.
func (r *roster) ready() []*pod {
	names := make([]string, 0, len(r.byName))
	for name, p := range r.byName {
		if p.isReady() {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	pods := make([]*pod, len(names))
	for i, name := range names {
		pods[i] = r.byName[name]
	}
	return pods
}

func amountOf(amounts []record.Amount, resource string) float64 {
	for _, amount := range amounts {
		if amount.Resource == resource {
			return amount.Value
		}
	}
	return 0
}
