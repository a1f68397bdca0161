package observe

import (
	"context"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/kube"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/record"
)

// Notices follows the core Events that explain a scale-up. The role `edit` may not read events.k8s.io.
func (o *Observer) Notices(ctx context.Context, hpa string) error {
	return kube.Start(ctx, o.Cluster.Streams.Typed.CoreV1().Events(o.Workload.Namespace), kube.Watch[*corev1.Event]{
		FromNow: true,
		Changed: func(event *corev1.Event, deleted bool) {
			if about := event.InvolvedObject; !deleted && o.explains(ctx, event, hpa) {
				o.Sink.Add(&record.Notice{Kind: about.Kind, Name: about.Name, Reason: event.Reason, Message: event.Message})
			}
		},
	})
}

func (o *Observer) explains(ctx context.Context, event *corev1.Event, hpa string) bool {
	about := event.InvolvedObject
	switch event.Reason {
	case "SuccessfulRescale":
		return about.Name == hpa
	case "Pulling", "Pulled":
		// The analysis drops what is not about one of the workload's pods; this only keeps the recording small.
		return strings.HasPrefix(about.Name, o.Workload.Name[:min(len(o.Workload.Name), 40)]) || !o.Workload.BuiltIn()
	case "FailedCreate":
		return o.Workload.Controls(ctx, metav1.OwnerReference{APIVersion: about.APIVersion, Kind: about.Kind, Name: about.Name, UID: about.UID})
	default:
		return false
	}
}
