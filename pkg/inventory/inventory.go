// Package inventory lists a live cluster into the snapshot that an audit judges. It only reads,
// and makes one paged request for each kind, however many workloads there are.
package inventory

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"al.essio.dev/pkg/shellescape"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/pager"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/audit"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/audit/model"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/autoscale"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/kube"
)

// lister fills one snapshot.
type lister struct {
	cluster *kube.Cluster
	// namespace is empty for all of them.
	namespace string
	options   audit.Options

	lock     sync.Mutex
	snapshot *model.Snapshot
}

// List reads what the options' checks need of a namespace, or of all if it is empty.
// A kind that the caller may not list becomes a NotChecked finding.
func List(ctx context.Context, cluster *kube.Cluster, namespace string, options audit.Options) (*model.Snapshot, error) {
	l := &lister{cluster: cluster, namespace: namespace, options: options, snapshot: &model.Snapshot{Live: true, Unlisted: map[string]api.Finding{}}}
	for _, step := range []func(context.Context) error{l.listSettings, l.listPods, l.listCustom, l.checkNode, l.checkMetrics} {
		if err := step(ctx); err != nil {
			return nil, err
		}
	}
	return l.snapshot, nil
}

// ForWorkload reads what audit.AtReplicas needs.
func ForWorkload(ctx context.Context, cluster *kube.Cluster, workload api.ObjectRef) (*model.Snapshot, error) {
	return List(ctx, cluster, workload.Namespace, audit.Options{Checks: audit.AllChecks(), Target: &workload})
}

func (l *lister) listSettings(ctx context.Context) error {
	return l.list(ctx, "", settingSources(l.options)...)
}

// list reads the sources side by side, and adds their objects in the sources' order.
func (l *lister) list(ctx context.Context, selector string, sources ...source) error {
	found := make([][]runtime.Object, len(sources))
	group, ctx := errgroup.WithContext(ctx)
	for i, source := range sources {
		group.Go(func() (err error) {
			found[i], err = l.fetch(ctx, selector, source)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	for _, object := range slices.Concat(found...) {
		if err := l.add(object); err != nil {
			return err
		}
	}
	return nil
}

func (l *lister) fetch(ctx context.Context, selector string, source source) (objects []runtime.Object, err error) {
	pages := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		return l.page(ctx, source, options)
	})
	err = pages.EachListItem(ctx, metav1.ListOptions{LabelSelector: selector}, func(object runtime.Object) error {
		if pod, ok := object.(*corev1.Pod); ok {
			pod.ManagedFields = nil // Half of a pod's memory, and no rule reads it.
		}
		objects = append(objects, object)
		return nil
	})
	switch {
	case err == nil, apierrors.IsNotFound(err) && source.kind == model.KindScaledObject:
		return objects, nil
	case apierrors.IsForbidden(err):
		l.notChecked(source, "you may not list")
		return nil, nil
	case apierrors.IsNotFound(err):
		l.notChecked(source, "the cluster does not serve the needed version of")
		return nil, nil
	default:
		return nil, fmt.Errorf("list %s: %w", source, err)
	}
}

func (l *lister) notChecked(source source, why string) {
	where, check := "in namespace "+l.namespace, []string{"kubectl", "auth", "can-i", "list", source.String(), "-n", l.namespace}
	if l.namespace == "" || source.kind == model.KindNode {
		where, check = "across the cluster", append(check[:len(check)-2], "-A")
	}
	l.lock.Lock()
	defer l.lock.Unlock()
	l.snapshot.Unlisted[source.kind] = api.Finding{Code: api.NotChecked, Severity: api.Warning, Object: source.kind, Fix: shellescape.QuoteCommand(check),
		Message: fmt.Sprintf("What depends on a %s was not checked: %s %s %s.", source.kind, why, source, where)}
}

// checkNode refuses a name that is no node, which would otherwise drain at once.
func (l *lister) checkNode(context.Context) error {
	_, hidden := l.snapshot.Unlisted[model.KindNode]
	if l.options.Node == "" || hidden || slices.ContainsFunc(l.snapshot.Nodes, func(n *corev1.Node) bool { return n.Name == l.options.Node }) {
		return nil
	}
	return fmt.Errorf("--node: there is no node %q; see kubectl get nodes", l.options.Node)
}

// checkMetrics notes a metrics API that is absent or down. Any other failure proves nothing about it.
func (l *lister) checkMetrics(ctx context.Context) error {
	if !l.options.Has(audit.HPA) || !slices.ContainsFunc(l.snapshot.Autoscalers, func(s *model.Autoscaler) bool { return len(autoscale.ResourceMetrics(s.HPA)) > 0 }) {
		return nil
	}
	err := l.cluster.Serves(ctx, "metrics.k8s.io/v1beta1")
	if apierrors.IsNotFound(err) || apierrors.IsServiceUnavailable(err) {
		l.snapshot.MetricsAPIError = err.Error()
	}
	return ctx.Err()
}
