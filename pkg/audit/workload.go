package audit

import (
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/audit/model"
)

// workload is the top owner of some pods, or a pod that has none.
type workload struct {
	*model.Workload
	pods []*model.Pod
	// parts are the objects that it owns.
	parts   []*model.Object
	scalers []*scaler
	inScope bool

	// count is how many pods it has when all is well. It means nothing if uncounted.
	count     int
	uncounted bool
	// minimum is the fewest pods that it runs with, and ceiling the most.
	minimum, ceiling int

	classes    []*podClass
	budgets    []*budget
	podBudgets map[*model.Pod][]*budget
	fastest    *api.FastestScaleUp
}

// settle works out the counts.
func (w *workload) settle(live bool) {
	switch {
	case w.Kind == model.KindDaemonSet && !live:
		w.uncounted = true
	case w.Replicas == nil, w.transient() && (live || w.Finished):
		w.count = len(w.activePods())
	default:
		w.count = int(*w.Replicas)
	}
	w.minimum, w.ceiling = w.count, w.count
	scalers := slices.DeleteFunc(slices.Clone(w.scalers), func(s *scaler) bool { return !w.scalable() || s.PausedBy != "" || s.ignores(w) })
	if len(scalers) == 0 {
		return
	}
	least := int(scalers[0].Min)
	for _, s := range scalers {
		least, w.ceiling = min(least, int(s.Min)), max(w.ceiling, int(s.HPA.Spec.MaxReplicas))
	}
	w.minimum = max(least, 1)
	if !live {
		w.count = max(w.count, least)
	}
}

// ignores reports whether the workload is parked: an HPA takes 0 replicas to mean that it is switched off.
func (s *scaler) ignores(w *workload) bool {
	byKEDA := s.Kind == model.KindScaledObject || s.Owner != nil && s.Owner.Kind == model.KindScaledObject
	return w.Replicas != nil && *w.Replicas == 0 && s.Min > 0 && !byKEDA
}

func (w *workload) transient() bool { return w.Kind == model.KindJob || w.Kind == model.KindCronJob }

// scalable reports whether the kind has a scale subresource. A custom kind is taken to have one.
func (w *workload) scalable() bool {
	return !w.transient() && w.Kind != model.KindDaemonSet && w.Kind != model.KindPod
}

func (w *workload) canHavePods() bool { return w.uncounted || max(w.count, w.ceiling) > 0 }

// serves reports whether it has long-running pods made from a template that a fix can change.
func (w *workload) serves() bool { return w.Template != nil && !w.transient() && w.canHavePods() }

func (w *workload) activePods() []*model.Pod {
	return slices.DeleteFunc(slices.Clone(w.pods), func(pod *model.Pod) bool { return !pod.Active() })
}

// unknowable stands for a label value that a controller makes up.
const unknowable = "\x00"

// templateLabels are those of its next pod, with what its controller adds to every pod alike.
func (w *workload) templateLabels() labels.Set {
	if w.Template == nil {
		return nil
	}
	var set labels.Set
	switch w.Kind {
	case model.KindDeployment:
		set = labels.Set{appsv1.DefaultDeploymentUniqueLabelKey: unknowable}
	case model.KindStatefulSet:
		set = labels.Set{appsv1.ControllerRevisionHashLabelKey: unknowable, appsv1.StatefulSetPodNameLabel: unknowable, appsv1.PodIndexLabel: unknowable}
	case model.KindDaemonSet:
		set = labels.Set{appsv1.ControllerRevisionHashLabelKey: unknowable}
	case model.KindJob:
		set = labels.Set{batchv1.JobNameLabel: w.Name, legacyJobNameLabel: w.Name}
	case model.KindCronJob:
		set = labels.Set{batchv1.JobNameLabel: unknowable, legacyJobNameLabel: unknowable}
	default:
		set = labels.Set{}
	}
	maps.Copy(set, w.Template.Labels)
	return set
}

// legacyJobNameLabel is on the pods of a Job in every version of Kubernetes.
const legacyJobNameLabel = "job-name"

// labelSets are those of its pods and of its next one.
func (w *workload) labelSets() []labels.Set {
	var sets []labels.Set
	if w.Template != nil && !w.Finished {
		sets = append(sets, w.templateLabels())
	}
	for _, pod := range w.activePods() {
		sets = append(sets, pod.Labels)
	}
	return sets
}
