package schedule

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"strings"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/agentpod"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api/scalevalidation"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/kube"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/run"
)

const (
	// RunnerLabel is on a CronJob or detached Job, its Jobs and pods, and what they need. It holds its name.
	RunnerLabel = kube.Prefix + "runner"

	validationAnnotation = kube.Prefix + "validation"
	targetAnnotation     = kube.Prefix + "target"
	storedAnnotation     = kube.Prefix + "stored"

	specDir, specKey = "/validation", "validation.json"

	// cronJobNameLength leaves room for what the controller adds to name a Job.
	cronJobNameLength = 52
	// keptJobs, of each outcome, is how many reports can still be fetched.
	keptJobs    = 5
	detachedTTL = 7 * 24 * time.Hour
	// spareTime is added to a Job's deadline. A run ends by itself: the deadline is for a pod that
	// hangs, and has to allow for a wait on another run and for a spec that was edited since.
	spareTime = 24 * time.Hour
	// cleanUpTime covers stopping the load, removing the generators and storing the result.
	cleanUpTime = 2 * time.Minute
)

// Runner is a validation that the plugin is to run from a pod.
type Runner struct {
	run.Manifest
	// Flags are those that the plugin in the pod needs. They hold no secret.
	Flags []string
	// ServiceAccount, if set, has the rights already, so none is made.
	ServiceAccount string

	name string
	// timetable is nil for a single run.
	timetable *scalevalidation.Timetable
}

// runnerName is the same for a validation from every machine.
func runnerName(validation string, room int) string {
	name := "scale-sentry-" + validation
	if len(name) <= room && !strings.Contains(name, ".") {
		return name
	}
	suffix := "-" + kube.Digest(validation)[:6]
	name = strings.ReplaceAll(name, ".", "-")
	return name[:min(len(name), room-len(suffix))] + suffix
}

func (r *Runner) labels() map[string]string {
	return map[string]string{kube.ManagedByLabel: kube.ManagedBy, RunnerLabel: r.name}
}

func (r *Runner) meta() metav1.ObjectMeta {
	return metav1.ObjectMeta{Name: r.name, Namespace: r.Namespace, Labels: r.labels()}
}

func (r *Runner) headMeta() metav1.ObjectMeta {
	meta := r.meta()
	meta.Annotations = map[string]string{validationAnnotation: r.Name, targetAnnotation: r.Workload().TypeName()}
	if r.Stored != nil {
		meta.Annotations[storedAnnotation] = "true"
	}
	if r.Stored != nil && r.timetable != nil {
		meta.OwnerReferences = []metav1.OwnerReference{ownerOf(r.Stored.Unstructured)}
	}
	return meta
}

// ownerOf does not block the owner's deletion, which would need one more right.
func ownerOf(object kube.Object) metav1.OwnerReference {
	apiVersion, kind := object.GetObjectKind().GroupVersionKind().ToAPIVersionAndKind()
	return metav1.OwnerReference{APIVersion: apiVersion, Kind: kind, Name: object.GetName(), UID: object.GetUID()}
}

func (r *Runner) args() []string {
	args := []string{"schedule", "execute", "--namespace=" + r.Namespace, "--job=$(JOB)", "--job-uid=$(JOB_UID)"}
	if r.timetable != nil {
		args = append(args, "--cronjob="+r.name)
	}
	if r.Stored != nil {
		args = append(args, scalevalidation.Resource+"."+scalevalidation.Group+"/"+r.Name)
	} else {
		args = append(args, "--filename="+specDir+"/"+specKey)
	}
	for _, flag := range r.Flags {
		args = append(args, strings.ReplaceAll(flag, "$", "$$")) // The kubelet expands $(NAME).
	}
	return args
}

// pod is the generators' pod with the plugin in place of the agent. It has no identity yet: see jobSpec.
func (r *Runner) pod() corev1.PodTemplateSpec {
	options := r.Options.Pods
	options.CPU, options.Memory = resource.Quantity{}, resource.Quantity{}
	pod := options.Template("", corev1.ResourceRequirements{
		Requests: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("20m"), corev1.ResourceMemory: resource.MustParse("64Mi")},
		Limits:   corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("500m"), corev1.ResourceMemory: resource.MustParse("512Mi")},
	})
	delete(pod.Labels, agentpod.RunLabel)
	maps.Copy(pod.Labels, r.labels())
	// It talks to the API server alone, and a sidecar that never exits would hold up every later run.
	pod.Labels["sidecar.istio.io/inject"], pod.Annotations["linkerd.io/inject"] = "false", "disabled"
	pod.Spec.TerminationGracePeriodSeconds = new(int64(cleanUpTime.Seconds()))

	fromLabel := func(name, label string) corev1.EnvVar {
		return corev1.EnvVar{Name: name, ValueFrom: &corev1.EnvVarSource{FieldRef: &corev1.ObjectFieldSelector{FieldPath: fmt.Sprintf("metadata.labels['%s']", label)}}}
	}
	container := &pod.Spec.Containers[0]
	container.Command, container.Args = []string{agentpod.ImagePluginPath}, r.args()
	container.Env = []corev1.EnvVar{fromLabel("JOB", batchv1.JobNameLabel), fromLabel("JOB_UID", batchv1.ControllerUidLabel)}
	if r.Stored == nil {
		container.VolumeMounts = []corev1.VolumeMount{{Name: "validation", MountPath: specDir, ReadOnly: true}}
		pod.Spec.Volumes = []corev1.Volume{{Name: "validation", VolumeSource: corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: r.name}}}}
	}
	return pod
}

// jobSpec has no retries: a failed verdict is an answer.
func (r *Runner) jobSpec(pod corev1.PodTemplateSpec) batchv1.JobSpec {
	pod.Spec.ServiceAccountName, pod.Spec.AutomountServiceAccountToken = cmp.Or(r.ServiceAccount, r.name), new(true)
	v := r.Validation()
	longest := v.SettleTimeout + v.Shape.Warmup + v.Shape.Duration + 2*v.SLA + spareTime
	if v.Plan != nil {
		longest += v.Plan.Length()
	}
	for _, spike := range v.Shape.Spikes[max(0, len(v.Shape.Spikes)-1):] {
		longest += spike.At + spike.Duration
	}
	return batchv1.JobSpec{Template: pod, BackoffLimit: new(int32(0)), ActiveDeadlineSeconds: new(int64(longest.Seconds()))}
}

// head is the Job or CronJob, which owns the rest.
func (r *Runner) head(pod corev1.PodTemplateSpec, suspended bool) kube.Object {
	spec := r.jobSpec(pod)
	if r.timetable == nil {
		spec.Suspend, spec.TTLSecondsAfterFinished = &suspended, new(int32(detachedTTL.Seconds()))
		return &batchv1.Job{TypeMeta: metav1.TypeMeta{APIVersion: "batch/v1", Kind: "Job"}, ObjectMeta: r.headMeta(), Spec: spec}
	}
	return &batchv1.CronJob{
		TypeMeta: metav1.TypeMeta{APIVersion: "batch/v1", Kind: "CronJob"}, ObjectMeta: r.headMeta(),
		Spec: batchv1.CronJobSpec{
			Schedule: r.timetable.Cron, TimeZone: new(r.timetable.Zone.String()), Suspend: &suspended,
			// With no starting deadline, the run that an overrun held back starts once that has ended.
			ConcurrencyPolicy:          batchv1.ForbidConcurrent,
			SuccessfulJobsHistoryLimit: new(int32(keptJobs)), FailedJobsHistoryLimit: new(int32(keptJobs)),
			JobTemplate: batchv1.JobTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: r.labels()}, Spec: spec},
		},
	}
}

// secret holds a validation that is no object in the cluster. Its headers and bodies may be secret.
func (r *Runner) secret() (*corev1.Secret, error) {
	shipped := scalevalidation.ScaleValidation{TypeMeta: r.TypeMeta, ObjectMeta: metav1.ObjectMeta{Name: r.Name, Namespace: r.Namespace}, Spec: r.Spec}
	shipped.Spec.Suspend = false // The CronJob has the say.
	text, err := json.Marshal(shipped)
	if len(text) > corev1.MaxSecretSize {
		err = fmt.Errorf("with its bodies the validation takes %d KiB, and the Secret that carries it into the cluster holds %d", len(text)>>10, corev1.MaxSecretSize>>10)
	}
	return &corev1.Secret{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"}, ObjectMeta: r.meta(), Data: map[string][]byte{specKey: text}}, err
}

func (r *Runner) identity(rights []kube.Right) []kube.Object {
	rbac := rbacv1.SchemeGroupVersion.String()
	return []kube.Object{
		&corev1.ServiceAccount{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "ServiceAccount"}, ObjectMeta: r.meta(), AutomountServiceAccountToken: new(false)},
		&rbacv1.Role{TypeMeta: metav1.TypeMeta{APIVersion: rbac, Kind: "Role"}, ObjectMeta: r.meta(), Rules: kube.Rules(rights)},
		&rbacv1.RoleBinding{
			TypeMeta: metav1.TypeMeta{APIVersion: rbac, Kind: "RoleBinding"}, ObjectMeta: r.meta(),
			RoleRef:  rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "Role", Name: r.name},
			Subjects: []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Name: r.name, Namespace: r.Namespace}},
		},
	}
}
