package audit

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/audit/model"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/autoscale"
)

// namespace is one namespace's objects, joined up. No rule but the node's reaches across two.
type namespace struct {
	workloads   []*workload
	budgets     []*budget
	scalers     []*scaler
	services    []*corev1.Service
	quotas      []*corev1.ResourceQuota
	limitRanges []*corev1.LimitRange
	// byKey leads from an object to its workload, and so from a ReplicaSet to its Deployment.
	byKey  map[key]*workload
	others map[key]*model.Workload
}

// key names an object in a namespace as controllers resolve it: in any version and letter case.
type key struct{ group, kind, name string }

func keyOf(ref api.ObjectRef) key { return key{ref.Group(), strings.ToLower(ref.Kind), ref.Name} }

// scaler is an autoscaler and its target, which is nil if it is missing.
type scaler struct {
	*model.Autoscaler
	target *workload
	// running is the HPA whose status counts: a ScaledObject's own, if it has made it.
	running *autoscale.HPA
}

func link(snapshot *model.Snapshot) []*namespace {
	byName := map[string]*namespace{}
	in := func(name string) *namespace {
		if byName[name] == nil {
			byName[name] = &namespace{byKey: map[key]*workload{}, others: map[key]*model.Workload{}}
		}
		return byName[name]
	}
	for _, other := range snapshot.Others {
		in(other.Namespace).others[keyOf(other.ObjectRef)] = other
	}
	// A ReplicaSet or Job that has an owner is part of it, so the owners go first.
	isPart := func(w *model.Workload) bool {
		return w.Owner != nil && (w.Kind == model.KindReplicaSet || w.Kind == model.KindJob && w.Owner.Kind == model.KindCronJob)
	}
	for _, w := range snapshot.Workloads {
		if !isPart(w) {
			in(w.Namespace).add(w)
		}
	}
	for _, w := range snapshot.Workloads {
		if isPart(w) {
			in(w.Namespace).addPart(w)
		}
	}
	for _, pod := range snapshot.Pods {
		w := in(pod.Namespace).ownerOf(pod)
		w.pods, w.parts = append(w.pods, pod), append(w.parts, &pod.Object)
	}
	for _, b := range snapshot.Budgets {
		in(b.Namespace).budgets = append(in(b.Namespace).budgets, &budget{Budget: b})
	}
	for _, s := range snapshot.Autoscalers {
		in(s.Namespace).scalers = append(in(s.Namespace).scalers, &scaler{Autoscaler: s, running: s.HPA})
	}
	for _, service := range snapshot.Services {
		in(service.Namespace).services = append(in(service.Namespace).services, service)
	}
	for _, quota := range snapshot.Quotas {
		in(quota.Namespace).quotas = append(in(quota.Namespace).quotas, quota)
	}
	for _, limits := range snapshot.LimitRanges {
		in(limits.Namespace).limitRanges = append(in(limits.Namespace).limitRanges, limits)
	}
	var namespaces []*namespace
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		ns := byName[name]
		ns.linkScalers()
		slices.SortFunc(ns.workloads, func(x, y *workload) int { return cmp.Or(cmp.Compare(x.Kind, y.Kind), cmp.Compare(x.Name, y.Name)) })
		slices.SortFunc(ns.budgets, func(x, y *budget) int { return cmp.Compare(x.Name, y.Name) })
		namespaces = append(namespaces, ns)
	}
	return namespaces
}

func (ns *namespace) add(source *model.Workload) *workload {
	w := &workload{Workload: source}
	ns.workloads, ns.byKey[keyOf(w.ObjectRef)] = append(ns.workloads, w), w
	return w
}

// find returns a workload. An object of a custom kind becomes one when something refers to it as such.
func (ns *namespace) find(ref api.ObjectRef) *workload {
	k := keyOf(ref)
	if ns.byKey[k] == nil && ns.others[k] != nil {
		return ns.add(ns.others[k])
	}
	return ns.byKey[k]
}

func (ns *namespace) addPart(part *model.Workload) {
	owner := ns.find(*part.Owner)
	if owner == nil {
		ns.add(part)
		return
	}
	ns.byKey[keyOf(part.ObjectRef)], owner.parts = owner, append(owner.parts, &part.Object)
}

func (ns *namespace) ownerOf(pod *model.Pod) *workload {
	if pod.Owner == nil || pod.Mirror {
		return ns.add(&model.Workload{Object: pod.Object})
	}
	if owner := ns.find(*pod.Owner); owner != nil {
		return owner
	}
	// Without its ReplicaSet, as in `kubectl get deployments,pods`, the name tells the Deployment.
	name, hashed := strings.CutSuffix(pod.Owner.Name, "-"+pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey])
	if owner := ns.byKey[key{"apps", "deployment", name}]; owner != nil && hashed && pod.Owner.Kind == model.KindReplicaSet {
		return owner
	}
	return ns.add(&model.Workload{Object: model.Object{ObjectRef: *pod.Owner, Place: pod.Place}})
}

// linkScalers joins each autoscaler to its target, and folds KEDA's HPAs into their ScaledObjects.
func (ns *namespace) linkScalers() {
	byHPA, byName := map[string]*scaler{}, map[string]*scaler{}
	for _, s := range ns.scalers {
		if s.OwnHPA != "" {
			byHPA[s.OwnHPA], byName[s.Name] = s, s
		}
	}
	ns.scalers = slices.DeleteFunc(ns.scalers, func(s *scaler) bool {
		maker := byHPA[s.Name]
		if s.Owner != nil && s.Owner.Kind == model.KindScaledObject {
			maker = byName[s.Owner.Name]
		}
		if maker == nil || s.Kind != model.KindHPA {
			return false
		}
		maker.running = s.HPA
		return true
	})
	slices.SortFunc(ns.scalers, func(x, y *scaler) int { return cmp.Or(cmp.Compare(x.Name, y.Name), cmp.Compare(x.Kind, y.Kind)) })
	for _, s := range ns.scalers {
		if s.target = ns.find(autoscale.Target(s.HPA)); s.target != nil {
			s.target.scalers = append(s.target.scalers, s)
		}
	}
}
