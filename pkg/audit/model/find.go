package model

import (
	"fmt"
	"slices"
	"strings"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
)

// Find resolves kubectl's TYPE/NAME with no cluster to ask. The namespace settles a name that several have.
func (s *Snapshot) Find(typeName, namespace string) (api.ObjectRef, error) {
	kind, name, _ := strings.Cut(typeName, "/")
	kind, _, _ = strings.Cut(strings.ToLower(kind), ".")
	short := map[string]string{
		"deploy": KindDeployment, "sts": KindStatefulSet, "ds": KindDaemonSet, "rs": KindReplicaSet, "rc": KindReplicationController,
		"cj": KindCronJob, "po": KindPod, "pdb": KindBudget, "hpa": KindHPA, "so": KindScaledObject,
	}
	matches := slices.DeleteFunc(slices.Concat(refs(s.Workloads), refs(s.Pods), refs(s.Budgets), refs(s.Autoscalers)), func(ref api.ObjectRef) bool {
		lower := strings.ToLower(ref.Kind)
		return ref.Name != name || short[kind] != ref.Kind && kind != lower && kind != lower+"s"
	})
	for _, ref := range matches {
		if len(matches) == 1 || ref.Namespace == namespace {
			return ref, nil
		}
	}
	if len(matches) == 0 {
		return api.ObjectRef{}, fmt.Errorf("the files hold no workload, budget or autoscaler %s", typeName)
	}
	return api.ObjectRef{}, fmt.Errorf("the files hold %s in %d namespaces; choose one with -n", typeName, len(matches))
}

func (o *Object) ref() api.ObjectRef { return o.ObjectRef }

func refs[T interface{ ref() api.ObjectRef }](objects []T) []api.ObjectRef {
	out := make([]api.ObjectRef, len(objects))
	for i, object := range objects {
		out[i] = object.ref()
	}
	return out
}
