package run

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/analyze"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/chaos"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/kube"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/restore"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/target"
)

// The findings that refuse a fault.
const (
	SystemNamespace     api.Code = "SystemNamespace"
	APIBackend          api.Code = "APIBackend"
	VolumesAtRisk       api.Code = "VolumesAtRisk"
	BelowFloor          api.Code = "BelowFloor"
	BlastRadiusExceeded api.Code = "BlastRadiusExceeded"
	ChaosInProgress     api.Code = "ChaosInProgress"
	RestorerNotStarted  api.Code = "RestorerNotStarted"
)

// Rights lists what the fault cannot do without, beside those of its restorer and its load.
func (c Chaos) Rights() []kube.Right {
	rights := []kube.Right{{Resource: "pods", Verbs: []string{"list", "watch"}}}
	if resource := c.Target.Resource; !resource.Empty() {
		rights = append(rights,
			kube.Right{Group: resource.Group, Resource: resource.Resource, Verbs: []string{"get", "list", "watch"}, Name: c.Target.Name},
			kube.Right{Group: resource.Group, Resource: resource.Resource + "/scale", Verbs: []string{"get"}, Name: c.Target.Name})
	}
	if c.Fault == api.PodKill {
		return append(rights, c.Kill.Right())
	}
	return append(rights, chaos.RestorerRight(c.Target))
}

// preflight finds everything that stands in the way of the fault, and changes nothing.
func (c *chaosRun) preflight(ctx context.Context) error {
	if err := c.checkVacant(); err != nil { // Whatever else is wrong with the workload follows from that.
		return err
	}
	c.findManagers(ctx)
	problems := []error{c.checkAccess(ctx), c.checkHealth(), c.checkNamespace(), c.checkCallers(ctx), c.checkBlastRadius()}
	if c.Fault == api.PodKill {
		return allAtOnce(append(problems, c.checkFloor())...)
	}
	return allAtOnce(append(problems, c.checkVolumes(), c.planRestorer(ctx), c.planLoad(ctx))...)
}

func (c *chaosRun) checkAccess(ctx context.Context) error {
	lacking := c.cluster.Lacking(ctx, c.Target.Namespace, c.Rights())
	if len(lacking) == 0 {
		return nil
	}
	finding := c.cluster.AccessFinding(ctx, c.Target.Namespace, lacking)
	return refuse(api.Error, finding.Message, finding)
}

func (c *chaosRun) checkVacant() error {
	for _, workload := range c.workloads {
		if marker := restore.MarkerIn(workload.Object.GetAnnotations()); marker.Blocks(workload.Replicas, c.cluster.Clock.Now()) {
			return c.explainBusy(&restore.BusyError{Marker: *marker})
		}
	}
	return nil
}

func (c *chaosRun) explainBusy(err error) error {
	if busy, ok := errors.AsType[*restore.BusyError](err); ok {
		return refuse(api.Error, "The workload is taken: "+busy.Error()+".", c.finding(ChaosInProgress,
			"A second fault would lose the original count. The workload is free as soon as the first is undone.",
			chaos.RevertCommand(c.Target.ObjectRef)+"   # ends the other run's fault"))
	}
	return err
}

func (c *chaosRun) findManagers(ctx context.Context) {
	for _, workload := range c.workloads {
		hpas, err := workload.Autoscalers(ctx)
		if err != nil {
			c.notChecked(fmt.Errorf("whether an HPA or KEDA scales it: %w", err))
		}
		c.managers = append(c.managers, chaos.Managers(workload.Object, hpas)...)
	}
}

func (c *chaosRun) checkHealth() error {
	wanted, rolling := int32(len(c.pods)), false
	if object := c.subject.Object; object != nil {
		wanted = c.subject.Replicas
		// A StatefulSet with a partition, or that updates on deletion, may rest with old pods.
		updated, _, _ := unstructured.NestedInt64(object.Object, "status", "updatedReplicas")
		all, _, _ := unstructured.NestedInt64(object.Object, "status", "replicas")
		rolling = c.Target.Kind == "Deployment" && updated < all
	}
	const override = "--allow-unhealthy"
	switch ready := c.ready(); {
	case wanted == 0:
		return refuse(api.Error, "The workload is at zero already.", c.finding(analyze.TargetNotReady, "It has no pods to lose.", c.Target.Kubectl("scale", "--replicas=1")))
	case c.Allow.Unhealthy:
		return nil
	case ready < wanted:
		return refuse(api.Error, "The workload is not healthy; "+override+" overrides this.", c.finding(analyze.TargetNotReady,
			fmt.Sprintf("%d of %d pods are Ready. Pods that cannot start now would not come back either.", ready, wanted), override))
	case rolling:
		return refuse(api.Error, "The workload is in a rollout; "+override+" overrides this.", c.finding(analyze.TargetNotReady,
			"Some of its pods are of an older template, and new ones could take their place.", override))
	default:
		return nil
	}
}

func (c *chaosRun) checkNamespace() error {
	const override = "--allow-system-namespace"
	namespace := c.Target.Namespace
	if !chaos.IsSystemNamespace(namespace) || c.Allow.SystemNamespace || c.Experiment != nil && c.Experiment.AllowDangerous && chaos.IsOpenShiftNamespace(namespace) {
		return nil
	}
	return refuse(api.Error, namespace+" is a system namespace; "+override+" overrides this.", c.finding(SystemNamespace,
		"The cluster itself may depend on this workload, and need it to bring it back.", override))
}

// checkCallers refuses to take away what the API server may need in order to give it back.
func (c *chaosRun) checkCallers(ctx context.Context) error {
	const override = "--allow-api-backend"
	if c.Allow.APIBackend || c.Fault == api.PodKill && int(c.ready()) > c.Kill.Count {
		return nil
	}
	var podLabels []labels.Set
	if c.subject.Object != nil {
		if template := target.Template(c.subject.Object); template != nil {
			podLabels = append(podLabels, template.Labels)
		}
	}
	for i := range c.pods {
		podLabels = append(podLabels, c.pods[i].Labels)
	}
	callers, unchecked := chaos.Callers(ctx, c.cluster, c.Target.Namespace, podLabels)
	for _, what := range unchecked {
		c.notChecked(what)
	}
	var names []string
	for _, caller := range callers {
		// A killed pod is replaced with no help from us, unless its successor needs its leave.
		if (c.Fault == api.ScaleZero || caller.AdmitsPods) && !slices.Contains(names, caller.Name) {
			names = append(names, caller.Name)
		}
	}
	if len(names) == 0 {
		return nil
	}
	return refuse(api.Error, "The API server depends on this workload; "+override+" overrides this.", c.finding(APIBackend,
		"It serves "+strings.Join(names, ", ")+". While it has no pod, requests across the cluster can fail, those that would restore it among them.", override))
}

func (c *chaosRun) checkVolumes() error {
	const override = "--allow-volume-loss"
	if c.Allow.VolumeLoss || !chaos.DeletesVolumes(c.subject.Object) {
		return nil
	}
	return refuse(api.Error, "Scaling this StatefulSet down deletes its volumes; "+override+" overrides this.", c.finding(VolumesAtRisk,
		"Its persistentVolumeClaimRetentionPolicy has whenScaled: Delete. Restoring the count would not bring the data back.", override))
}

func (c *chaosRun) checkFloor() error {
	ready, left := int(c.ready()), int(c.ready())-c.Kill.Count
	switch {
	case c.Experiment != nil && ready > 0: // The format kills as many as there are.
		c.Kill.Count = min(c.Kill.Count, ready)
		return nil
	case left < 0:
		return refuse(api.Error, "The workload has too few Ready pods.", c.finding(BelowFloor, fmt.Sprintf("%d are Ready, and %d are to go.", ready, c.Kill.Count), ""))
	case left < c.Kill.Floor:
		return refuse(api.Error, "Too few pods would be left; --min-ready sets the floor.", c.finding(BelowFloor,
			fmt.Sprintf("Removing %d of %d Ready pods leaves %d, and the floor is %d.", c.Kill.Count, ready, left, c.Kill.Floor), fmt.Sprintf("--min-ready %d", left)))
	default:
		return nil
	}
}

func (c *chaosRun) checkBlastRadius() error {
	if c.Experiment == nil {
		return nil
	}
	exceeded := func(message string) error {
		return refuse(api.Error, "The fault is beyond the manifest's blastRadius.", c.finding(BlastRadiusExceeded, message, ""))
	}
	if i := slices.IndexFunc(c.makers, c.Experiment.Forbids); i >= 0 {
		return exceeded(fmt.Sprintf("It would reach %s, which spec.blastRadius.forbiddenResources names.", c.makers[i]))
	}
	if c.Fault == api.ScaleZero && int(c.subject.Replicas) > c.Experiment.MaxPods {
		return exceeded(fmt.Sprintf("All %d pods would go, and spec.blastRadius.maxPodsAffected is %d.", c.subject.Replicas, c.Experiment.MaxPods))
	}
	return nil
}
