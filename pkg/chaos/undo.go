package chaos

import (
	"context"
	"encoding/json"
	"errors"
	"strconv"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/kube"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/restore"
)

// Undo follows the rule through outages of the API, until it is done, is refused, or ctx ends.
// It tells failing of the first failure.
func (c Client) Undo(ctx context.Context, claim restore.Claim, failing func(error)) (restore.Outcome, error) {
	outcome, told := restore.Outcome{Action: restore.Untouched}, false
	var hopeless error
	err := kube.Persist(ctx, func(ctx context.Context) error {
		got, err := restore.Undo(ctx, c, claim)
		if outcome.Action == restore.Untouched {
			outcome = got
		}
		if apierrors.IsUnauthorized(err) { // No refusal: client-go renews an expired credential for the next request.
			err = errors.New(err.Error())
		}
		switch {
		case errors.Is(err, restore.ErrNoCount), errors.Is(err, restore.ErrMarkerLost):
			hopeless = err
			return nil
		case err != nil && !kube.Refused(err) && !told:
			told = true
			failing(err)
		}
		return err
	})
	return outcome, errors.Join(err, hopeless)
}

// Commands are the two ways for a person to restore a count.
func (c Client) Commands(replicas int32) string {
	var where []string
	if !strings.Contains(c.Cluster.Context, "://") { // Otherwise it is a server's address, which is no use without credentials.
		where = []string{"--context", c.Cluster.Context}
	}
	return c.Workload.Kubectl("scale-sentry chaos revert", where...) + "\n# or, without the plugin:\n" +
		c.Workload.Kubectl("scale", append(where, "--current-replicas=0", "--replicas="+strconv.Itoa(int(replicas)))...)
}

// RevertCommand undoes whatever a workload's marker stands for.
func RevertCommand(workload api.ObjectRef) string {
	return workload.Kubectl("scale-sentry chaos revert")
}

// SweepCopies removes the annotations that a Deployment's ReplicaSets have copied from it, which
// `rollout undo` would bring back. Those that it cannot remove do no harm: they have expired by then.
func (c Client) SweepCopies(ctx context.Context) {
	apps := c.Cluster.Typed.AppsV1()
	if c.Workload.Kind != "Deployment" {
		return
	}
	deployment, err := apps.Deployments(c.Workload.Namespace).Get(ctx, c.Workload.Name, metav1.GetOptions{})
	if err != nil {
		return
	}
	sets, err := apps.ReplicaSets(c.Workload.Namespace).List(ctx, metav1.ListOptions{LabelSelector: metav1.FormatLabelSelector(deployment.Spec.Selector)})
	if err != nil {
		return
	}
	for _, set := range sets.Items {
		copies := map[string]*string{}
		for _, key := range restore.Annotations() {
			if _, copied := set.Annotations[key]; copied && deployment.Annotations[key] == "" {
				copies[key] = nil
			}
		}
		if len(copies) > 0 && metav1.IsControlledBy(&set, deployment) {
			annotations, _ := json.Marshal(copies) // Text always encodes.
			patch := `{"metadata":{"annotations":` + string(annotations) + `}}`
			_, _ = apps.ReplicaSets(set.Namespace).Patch(ctx, set.Name, types.MergePatchType, []byte(patch), metav1.PatchOptions{FieldManager: kube.FieldManager})
		}
	}
}
