// Package fleet runs the load generators of one run, as a Job that ends and removes itself if we vanish.
package fleet

import (
	"fmt"
	"math"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/agent"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/agentpod"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/autoscale"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/kube"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/record"
)

const (
	commandAnnotation  = kube.Prefix + "command"
	repeatAnnotation   = commandAnnotation + agent.RepeatSuffix
	reminderAnnotation = kube.Prefix + "reminder"
	holderAnnotation   = kube.Prefix + "started-by"
	commandDir         = "/command"

	// TTL is how long a finished Job stays, so that a plugin that was cut off can still read its logs.
	TTL = 150 * time.Second
	// gracePeriod lets an evicted generator report its last requests.
	gracePeriod = 8 * time.Second
)

// Order says what generators a run needs.
type Order struct {
	RunID    string
	Workload api.ObjectRef
	// Holder tells another run who has the target.
	Holder string
	// Generators is how many pods share the load; zero stands for one.
	Generators int
	// PeakRPS, of the whole load, sizes the pods, and Work is the longest that they will send for.
	PeakRPS float64
	Work    time.Duration
	Pods    agentpod.Options
	// Owner is nil for a run from outside the cluster.
	Owner *metav1.OwnerReference
}

// JobName is the same for every run on a workload, so creating the Job is what locks the workload.
func JobName(workload api.ObjectRef) string {
	// With a pod's index after it, the name must still be a DNS label. Its end is a digest.
	const longest, digest = validation.DNS1123LabelMaxLength - len("-99"), 7
	name := kube.NameFor("load", workload)
	return name[:min(len(name), longest)-digest] + name[len(name)-digest:]
}

func annotationFile(path, annotation string) corev1.DownwardAPIVolumeFile {
	return corev1.DownwardAPIVolumeFile{Path: path, FieldRef: &corev1.ObjectFieldSelector{FieldPath: fmt.Sprintf("metadata.annotations['%s']", annotation)}}
}

func (o Order) job() *batchv1.Job {
	template := o.Pods.Template(o.RunID, resourcesFor(o.PeakRPS/float64(max(1, o.Generators))), "generate", commandDir+"/command")
	template.Spec.TerminationGracePeriodSeconds = new(int64(gracePeriod.Seconds()))
	template.Spec.Volumes = append(template.Spec.Volumes, corev1.Volume{Name: "command", VolumeSource: corev1.VolumeSource{
		DownwardAPI: &corev1.DownwardAPIVolumeSource{Items: []corev1.DownwardAPIVolumeFile{
			annotationFile("command", commandAnnotation), annotationFile("command"+agent.RepeatSuffix, repeatAnnotation),
		}},
	}})
	container := &template.Spec.Containers[0]
	container.VolumeMounts = append(container.VolumeMounts, corev1.VolumeMount{Name: "command", MountPath: commandDir, ReadOnly: true})

	var owners []metav1.OwnerReference
	if o.Owner != nil {
		owners = append(owners, *o.Owner)
	}
	return &batchv1.Job{
		TypeMeta: metav1.TypeMeta{APIVersion: "batch/v1", Kind: "Job"},
		ObjectMeta: metav1.ObjectMeta{
			Name: JobName(o.Workload), Namespace: o.Workload.Namespace, OwnerReferences: owners,
			Labels: agentpod.Labels(o.RunID), Annotations: map[string]string{holderAnnotation: o.Holder},
		},
		Spec: batchv1.JobSpec{
			Template: template, BackoffLimit: new(int32(0)),
			// The agent ends by itself. The deadline is for a sidecar that does not.
			ActiveDeadlineSeconds:   new(int64((agentpod.StartLimit + o.Work + time.Minute).Seconds())),
			TTLSecondsAfterFinished: new(int32(TTL.Seconds())),
		},
	}
}

// resourcesFor keeps the request small, since it comes out of the room that the workload needs to grow,
// and the limit well above use, since throttling would delay requests.
func resourcesFor(rps float64) corev1.ResourceRequirements {
	const coresPerRPS = 1.0 / 20_000
	millicores := func(cores float64) resource.Quantity {
		return *resource.NewMilliQuantity(int64(math.Ceil(cores*100))*10, resource.DecimalSI)
	}
	return corev1.ResourceRequirements{
		Requests: corev1.ResourceList{corev1.ResourceCPU: millicores(min(1, 0.01+rps*coresPerRPS)), corev1.ResourceMemory: resource.MustParse("64Mi")},
		Limits:   corev1.ResourceList{corev1.ResourceCPU: millicores(min(2, 0.5+4*rps*coresPerRPS)), corev1.ResourceMemory: resource.MustParse("256Mi")},
	}
}

// footprint is what a pod counts for in a quota, injected sidecars included.
func footprint(pod *corev1.PodSpec) []record.Amount {
	amounts := []record.Amount{{Resource: "pods", Value: 1}, {Resource: "count/pods", Value: 1}}
	for _, name := range []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory} {
		metric := autoscale.ResourceMetric{Resource: name}
		request, _ := metric.Request(pod)
		limit, _ := metric.Limit(pod)
		amounts = append(amounts, record.Amount{Resource: "requests." + string(name), Value: request}, record.Amount{Resource: "limits." + string(name), Value: limit})
	}
	return amounts
}
