package inventory

import (
	"context"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/audit/model"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/autoscale"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/manifest"
)

func (l *lister) add(object runtime.Object) error {
	custom, ok := object.(*unstructured.Unstructured)
	if !ok {
		return l.snapshot.Add(object, model.Place{})
	}
	content, err := custom.MarshalJSON()
	if err == nil {
		err = l.snapshot.AddDocuments([]manifest.Document{{APIVersion: custom.GetAPIVersion(), Kind: custom.GetKind(), JSON: content}}, custom.GetNamespace())
	}
	if err != nil {
		return fmt.Errorf("read %s %s: %w", custom.GetKind(), custom.GetName(), err)
	}
	return nil
}

// listCustom reads the custom kinds that are audited, autoscaled, or own pods under a budget.
func (l *lister) listCustom(ctx context.Context) error {
	var sources []source
	seen := map[schema.GroupKind]bool{{Group: kedaSource().resource.Group, Kind: model.KindScaledObject}: true}
	listed := map[schema.GroupResource]bool{}
	for _, ref := range l.references() {
		kind := schema.GroupKind{Group: ref.Group(), Kind: ref.Kind}
		if !strings.Contains(kind.Group, ".") || seen[kind] {
			continue
		}
		seen[kind] = true
		mapping, err := l.cluster.Mapper.RESTMapping(kind)
		switch {
		case meta.IsNoMatchError(err):
		case err != nil:
			return fmt.Errorf("look up %s: %w", kind, err)
		case mapping.Scope.Name() == meta.RESTScopeNameNamespace && !listed[mapping.Resource.GroupResource()]:
			listed[mapping.Resource.GroupResource()] = true
			sources = append(sources, source{kind.Kind, mapping.Resource})
		}
	}
	return l.list(ctx, "", sources...)
}

func (l *lister) references() (refs []api.ObjectRef) {
	target := l.options.Target
	if target != nil {
		refs = append(refs, *target)
	}
	for _, scaler := range l.snapshot.Autoscalers {
		if target == nil || target.Kind == scaler.Kind && target.Name == scaler.Name {
			refs = append(refs, autoscale.Target(scaler.HPA))
		}
	}
	for _, w := range l.snapshot.Workloads {
		if w.Kind == model.KindReplicaSet && w.Owner != nil {
			refs = append(refs, *w.Owner)
		}
	}
	for _, pod := range l.snapshot.Pods {
		if pod.Owner != nil && len(l.snapshot.Budgets) > 0 {
			refs = append(refs, *pod.Owner)
		}
	}
	return refs
}
