package chaos

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/agentpod"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/kube"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/restore"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/target"
)

const (
	// RestorerLabel holds the run's id on the restorer's pod and rights.
	RestorerLabel = kube.Prefix + "restorer"
	// startDeadline is the Job's deadline until it has armed, so that one whose plugin died early is soon gone.
	startDeadline = 100 * time.Second
	// lingering is how long the finished Job stays.
	lingering = 5 * time.Second
	// gracePeriod is how long an evicted restorer keeps trying an API server that does not answer.
	gracePeriod = 90 * time.Second
	// restarts is how often a restorer that fails is started again: in its pod, or in a new one if that is lost.
	restarts = 3
)

// RestorerOrder says what restorer a run needs.
type RestorerOrder struct {
	Workload target.ID
	Claim    restore.Claim
	TTL      time.Duration
	// ServiceAccount, if set, has the rights already, so that no Role is made.
	ServiceAccount string
	Pods           agentpod.Options
}

// Rights lists what it takes to start the restorer.
func (o RestorerOrder) Rights() []kube.Right {
	rights := []kube.Right{{Group: batchv1.GroupName, Resource: "jobs", Verbs: []string{"create", "patch", "delete"}}}
	if o.Pods.NeedsDelivery() {
		rights = append(rights, kube.Right{Resource: "pods/exec", Verbs: []string{"create"}})
	}
	if o.ServiceAccount == "" {
		rights = append(rights, kube.Right{Resource: "pods", Verbs: []string{"patch"}})
	}
	for _, each := range o.accessResources() {
		rights = append(rights, kube.Right{Group: each.Group, Resource: each.Resource, Verbs: []string{"create", "patch"}})
	}
	return rights
}

func (o RestorerOrder) name() string { return "scale-sentry-restorer-" + o.Claim.Run }

func (o RestorerOrder) labels() map[string]string {
	labels := agentpod.Labels(o.Claim.Run)
	labels[RestorerLabel] = o.Claim.Run
	return labels
}

func (o RestorerOrder) job() *batchv1.Job {
	id := o.Workload
	order, _ := json.Marshal(restore.Order{ // Text and numbers always encode.
		Claim: o.Claim, TTL: o.TTL, Path: path.Join("/apis", id.APIVersion, "namespaces", id.Namespace, id.Resource.Resource, id.Name),
	})
	template := o.Pods.Template(o.Claim.Run, corev1.ResourceRequirements{
		// Memory within its request keeps it from being the first that a node under pressure evicts.
		Requests: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("10m"), corev1.ResourceMemory: resource.MustParse("64Mi")},
		Limits:   corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("500m"), corev1.ResourceMemory: resource.MustParse("64Mi")},
	}, "restore", string(order))
	// A mesh's sidecar would stop with the pod, just when the restorer needs the network, and keep the Job from ending.
	template.Labels["sidecar.istio.io/inject"] = "false"
	maps.Copy(template.Annotations, map[string]string{"linkerd.io/inject": "disabled", "consul.hashicorp.com/connect-inject": "false"})
	template.Spec.ServiceAccountName, template.Spec.AutomountServiceAccountToken = o.ServiceAccount, new(true)
	// A restart in place, after a crash or a reboot, keeps the agent that was delivered.
	template.Spec.RestartPolicy, template.Spec.TerminationGracePeriodSeconds = corev1.RestartPolicyOnFailure, new(int64(gracePeriod.Seconds()))
	maps.Copy(template.Labels, o.labels())
	return &batchv1.Job{
		ObjectMeta: metav1.ObjectMeta{Name: o.name(), Namespace: id.Namespace, Labels: o.labels()},
		Spec: batchv1.JobSpec{
			Template: template, BackoffLimit: new(int32(restarts)),
			// An evicted restorer that has done its work and exited 0 needs no successor.
			PodReplacementPolicy:    new(batchv1.Failed),
			ActiveDeadlineSeconds:   new(int64(startDeadline.Seconds())),
			TTLSecondsAfterFinished: new(int32(lingering.Seconds())),
		},
	}
}

// extendDeadline gives an armed restorer the time for its work, and as long again as it had to start.
func (r *Restorer) extendDeadline(ctx context.Context) error {
	deadline := 2*startDeadline + restore.InjectWithin + r.order.TTL
	patch := fmt.Sprintf(`{"spec":{"activeDeadlineSeconds":%d}}`, int64(deadline.Seconds()))
	_, err := r.jobs().Patch(ctx, r.job.Name, types.MergePatchType, []byte(patch), metav1.PatchOptions{FieldManager: kube.FieldManager})
	return err
}
