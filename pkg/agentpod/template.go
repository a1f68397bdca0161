// Package agentpod gets the agent running in a pod, on a cluster where nothing of ours is installed.
package agentpod

import (
	"cmp"
	"fmt"
	"maps"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/agent"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/kube"
)

const (
	// DefaultBaseImage receives the agent by exec.
	DefaultBaseImage = "busybox:1.37.0"
	// Container is the name of the agent's container.
	Container = "agent"
	// RunLabel holds the id of the run that a Job or pod belongs to.
	RunLabel = kube.Prefix + "run"
	// ImageAgentPath is where an image made by `make image` has the agent.
	ImageAgentPath = "/scale-sentry-agent"
	// ImagePluginPath is where it has the plugin.
	ImagePluginPath = "/kubectl-scale_sentry"

	deliveryDir = "/agent"
)

// bootstrap waits for the agent and becomes it. A shell as PID 1 ignores SIGTERM unless it traps it,
// and a suspended Job ignores its deadline, so it also gives up by itself.
const bootstrap = `trap 'exit 0' TERM INT
end=$(($(date +%%s) + %d))
until [ -x %[2]s/agent ]; do
  [ "$(date +%%s)" -lt "$end" ] || { echo "no agent arrived" >&2; exit 1; }
  sleep 0.05
done
exec %[2]s/agent "$@"`

// Options are what a user may set on our pods.
type Options struct {
	// Image has the agent in it, so that no exec is needed. Without it, BaseImage is used.
	Image, BaseImage     string
	PullSecrets          []string
	Labels, NodeSelector map[string]string
	Tolerations          []corev1.Toleration
	// CPU and Memory, when not zero, are both request and limit.
	CPU, Memory resource.Quantity
}

// NeedsDelivery reports whether the plugin has to stream the agent into the pod.
func (o Options) NeedsDelivery() bool { return o.Image == "" }

// Template is a pod that meets the restricted Pod Security level and runs the agent with args.
// Plan completes it.
func (o Options) Template(runID string, resources corev1.ResourceRequirements, args ...string) corev1.PodTemplateSpec {
	for name, amount := range map[corev1.ResourceName]resource.Quantity{corev1.ResourceCPU: o.CPU, corev1.ResourceMemory: o.Memory} {
		if !amount.IsZero() {
			resources.Requests[name], resources.Limits[name] = amount, amount
		}
	}
	container := corev1.Container{
		Name: Container, Image: o.Image, Command: append([]string{ImageAgentPath}, args...), Resources: resources,
		TerminationMessagePolicy: corev1.TerminationMessageFallbackToLogsOnError,
		SecurityContext: &corev1.SecurityContext{
			AllowPrivilegeEscalation: new(false), ReadOnlyRootFilesystem: new(true),
			Capabilities: &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
		},
	}
	spec := corev1.PodSpec{
		RestartPolicy: corev1.RestartPolicyNever, AutomountServiceAccountToken: new(false), EnableServiceLinks: new(false),
		NodeSelector: merged(o.NodeSelector, map[string]string{corev1.LabelOSStable: "linux"}), Tolerations: o.Tolerations,
		SecurityContext: &corev1.PodSecurityContext{
			RunAsNonRoot: new(true), SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
		},
	}
	for _, name := range o.PullSecrets {
		spec.ImagePullSecrets = append(spec.ImagePullSecrets, corev1.LocalObjectReference{Name: name})
	}
	if o.NeedsDelivery() {
		container.Image = cmp.Or(o.BaseImage, DefaultBaseImage)
		script := fmt.Sprintf(bootstrap, int(agent.IdleLimit.Seconds()), deliveryDir)
		container.Command = append([]string{"sh", "-c", script, "bootstrap"}, args...)
		container.VolumeMounts = []corev1.VolumeMount{{Name: "agent", MountPath: deliveryDir}}
		spec.Volumes = []corev1.Volume{{Name: "agent", VolumeSource: corev1.VolumeSource{
			EmptyDir: &corev1.EmptyDirVolumeSource{SizeLimit: new(resource.MustParse("128Mi"))},
		}}}
	}
	spec.Containers = []corev1.Container{container}
	return corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{
			Labels: merged(o.Labels, Labels(runID)),
			// A node autoscaler that packs pods in mid-run would end the run.
			Annotations: map[string]string{"cluster-autoscaler.kubernetes.io/safe-to-evict": "false", "karpenter.sh/do-not-disrupt": "true"},
		},
		Spec: spec,
	}
}

// Labels mark an object as made by one run of ours.
func Labels(runID string) map[string]string {
	return map[string]string{kube.ManagedByLabel: kube.ManagedBy, RunLabel: runID}
}

func merged(theirs, ours map[string]string) map[string]string {
	all := map[string]string{}
	maps.Copy(all, theirs)
	maps.Copy(all, ours)
	return all
}
