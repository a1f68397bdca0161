package inventory

import (
	"context"
	"path"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/audit"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/audit/model"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/kube"
)

// source is one kind to list.
type source struct {
	kind     string
	resource schema.GroupVersionResource
}

// String is the resource as RBAC names it.
func (s source) String() string { return s.resource.GroupResource().String() }

func podSource() source { return source{model.KindPod, corev1.SchemeGroupVersion.WithResource("pods")} }

func replicaSetSource() source {
	return source{model.KindReplicaSet, appsv1.SchemeGroupVersion.WithResource("replicasets")}
}

func kedaSource() source {
	return source{model.KindScaledObject, schema.GroupVersionResource{Group: "keda.sh", Version: "v1alpha1", Resource: "scaledobjects"}}
}

// settingSources are what the checks read beside pods and their ReplicaSets.
func settingSources(options audit.Options) (sources []source) {
	apps, batch, core := appsv1.SchemeGroupVersion.WithResource, batchv1.SchemeGroupVersion.WithResource, corev1.SchemeGroupVersion.WithResource
	want := func(needed bool, more ...source) {
		if needed {
			sources = append(sources, more...)
		}
	}
	pdb, hpa, drain := options.Has(audit.PDB), options.Has(audit.HPA), options.Has(audit.Drain)
	want(true, source{model.KindDeployment, apps("deployments")}, source{model.KindStatefulSet, apps("statefulsets")},
		source{model.KindDaemonSet, apps("daemonsets")}, source{model.KindReplicationController, core("replicationcontrollers")})
	want(pdb || hpa, source{model.KindJob, batch("jobs")}, source{model.KindCronJob, batch("cronjobs")})
	want(pdb || hpa || drain, source{model.KindHPA, autoscalingv2.SchemeGroupVersion.WithResource("horizontalpodautoscalers")}, kedaSource())
	want(pdb, source{model.KindBudget, policyv1.SchemeGroupVersion.WithResource("poddisruptionbudgets")})
	want(hpa, source{model.KindQuota, core("resourcequotas")}, source{model.KindLimitRange, core("limitranges")})
	want(drain, source{model.KindService, core("services")})
	want(options.Node != "", source{model.KindNode, core("nodes")})
	return sources
}

// Rights lists what every check of a namespace takes, with a custom kind of workload beside the built-in ones.
func Rights(workloads schema.GroupResource) (rights []kube.Right) {
	others := []source{podSource(), replicaSetSource(), {resource: workloads.WithVersion("")}}
	for _, each := range slices.Concat(settingSources(audit.Options{Checks: audit.AllChecks()}), others) {
		rights = append(rights, kube.Right{Group: each.resource.Group, Resource: each.resource.Resource, Verbs: []string{"list"}})
	}
	return rights
}

// page reads a built-in kind into its Go type, and any other as it comes.
func (l *lister) page(ctx context.Context, s source, options metav1.ListOptions) (runtime.Object, error) {
	version := s.resource.GroupVersion()
	if !scheme.Scheme.Recognizes(version.WithKind(s.kind)) {
		list, err := l.cluster.Dynamic.Resource(s.resource).Namespace(l.namespace).List(ctx, options)
		// RBAC refuses before the server says that it has no such kind.
		if apierrors.IsForbidden(err) {
			if absent := l.cluster.Serves(ctx, version.String()); apierrors.IsNotFound(absent) {
				return nil, absent
			}
		}
		return list, err
	}
	request := l.cluster.Typed.CoreV1().RESTClient().Get().UseProtobufAsDefault()
	if version.Group != "" {
		request.AbsPath(path.Join("/apis", version.String()))
	}
	list, err := scheme.Scheme.New(version.WithKind(s.kind + "List"))
	if err != nil {
		return nil, err
	}
	return list, request.NamespaceIfScoped(l.namespace, s.kind != model.KindNode).Resource(s.resource.Resource).
		VersionedParams(&options, scheme.ParameterCodec).Do(ctx).Into(list)
}
