// Package model holds what an audit judges, in one form whether it came from a cluster or from files.
package model

import (
	"strings"
	"unicode"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/autoscale"
)

// WaiveAnnotation lists, with commas, the codes that are not to be reported for an object.
const WaiveAnnotation = "audit.scale-sentry.ek.co/waive"

// The kinds that the rules tell apart.
const (
	KindDeployment            = "Deployment"
	KindStatefulSet           = "StatefulSet"
	KindDaemonSet             = "DaemonSet"
	KindReplicaSet            = "ReplicaSet"
	KindReplicationController = "ReplicationController"
	KindJob                   = "Job"
	KindCronJob               = "CronJob"
	KindPod                   = "Pod"
	KindBudget                = "PodDisruptionBudget"
	KindHPA                   = "HorizontalPodAutoscaler"
	KindScaledObject          = autoscale.ScaledObject
	KindService               = "Service"
	KindQuota                 = "ResourceQuota"
	KindLimitRange            = "LimitRange"
	KindNode                  = "Node"
)

// Snapshot is a set of objects at one moment.
type Snapshot struct {
	// Live says that the objects came from a cluster, so their status counts.
	Live        bool
	Workloads   []*Workload
	Pods        []*Pod
	Budgets     []*Budget
	Autoscalers []*Autoscaler
	Services    []*corev1.Service
	Quotas      []*corev1.ResourceQuota
	LimitRanges []*corev1.LimitRange
	Nodes       []*corev1.Node
	// Others are of kinds that only matter as an owner or as the target of an autoscaler.
	Others []*Workload
	// Unlisted maps each kind that could not be listed to the finding that says so.
	Unlisted map[string]api.Finding
	// MetricsAPIError is why the resource metrics API does not answer, if it was asked.
	MetricsAPIError string
}

// Place is where an object begins in a file.
type Place struct {
	File string
	Line int
}

// Object is what the rules need of any object's metadata.
type Object struct {
	api.ObjectRef
	Place
	Labels map[string]string
	// Owner is the object's controller, if it has one.
	Owner   *api.ObjectRef
	waivers []string
}

func newObject(apiVersion, kind string, meta *metav1.ObjectMeta, place Place) Object {
	object := Object{
		ObjectRef: api.ObjectRef{APIVersion: apiVersion, Kind: kind, Namespace: meta.Namespace, Name: meta.Name},
		Place:     place,
		Labels:    meta.Labels,
		waivers:   strings.FieldsFunc(meta.Annotations[WaiveAnnotation], func(r rune) bool { return r == ',' || unicode.IsSpace(r) }),
	}
	if owner := metav1.GetControllerOfNoCopy(meta); owner != nil {
		object.Owner = &api.ObjectRef{APIVersion: owner.APIVersion, Kind: owner.Kind, Namespace: meta.Namespace, Name: owner.Name}
	}
	return object
}

// Waives reports whether the object's annotation names the code.
func (o *Object) Waives(code api.Code) bool {
	for _, waiver := range o.waivers {
		if strings.EqualFold(waiver, string(code)) {
			return true
		}
	}
	return false
}

// Add takes in a typed object. It ignores kinds that no rule reads.
func (s *Snapshot) Add(object runtime.Object, place Place) error {
	switch o := object.(type) {
	case *corev1.Pod:
		s.Pods = append(s.Pods, newPod(o, place))
	case *policyv1.PodDisruptionBudget:
		budget, err := newBudget(o, place)
		if err != nil {
			return err
		}
		s.Budgets = append(s.Budgets, budget)
	case *autoscalingv2.HorizontalPodAutoscaler:
		s.Autoscalers = append(s.Autoscalers, newAutoscaler(o, place))
	case *corev1.Service:
		s.Services = append(s.Services, o)
	case *corev1.ResourceQuota:
		s.Quotas = append(s.Quotas, o)
	case *corev1.LimitRange:
		s.LimitRanges = append(s.LimitRanges, o)
	case *corev1.Node:
		s.Nodes = append(s.Nodes, o)
	default:
		if workload := newWorkload(object, place); workload != nil {
			s.Workloads = append(s.Workloads, workload)
		}
	}
	return nil
}
