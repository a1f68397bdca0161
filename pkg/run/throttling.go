package run

import (
	"context"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/observe"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/target"
)

// kubeletLimit bounds one reading of a kubelet, which the verdict does not need.
const kubeletLimit = 10 * time.Second

// measureThrottling reads a pod's throttling in the background, and again when done is called.
func (v *validation) measureThrottling(ctx context.Context) (done func()) {
	pods := slices.DeleteFunc(slices.Clone(v.pods), func(pod corev1.Pod) bool { return !target.Ready(&pod) || len(observe.LimitedContainers(&pod)) == 0 })
	// The oldest pod is the last that a scale-down takes. A second stands in for it if we delete it.
	slices.SortFunc(pods, func(a, b corev1.Pod) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) })
	if pods = pods[:min(len(pods), 2)]; v.Disruption == nil {
		pods = pods[:min(len(pods), 1)]
	}
	var err error
	read := func() {
		ctx, cancel := context.WithTimeout(ctx, kubeletLimit)
		defer cancel()
		for i := 0; i < len(pods) && err == nil; i++ {
			err = v.observer().Throttling(ctx, &pods[i])
		}
	}
	var first sync.WaitGroup
	first.Go(read)
	return func() {
		first.Wait()
		switch read(); {
		case err == nil || ctx.Err() != nil:
		case apierrors.IsForbidden(err):
			v.notChecked("CPU throttling is not known: the kubelet's figures need the right to get nodes/proxy.")
		default:
			v.notChecked("CPU throttling is not known: " + err.Error() + ".")
		}
	}
}
