package store

import (
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/kube"
)

// eventMessageBytes is the most that events.k8s.io takes as a note.
const eventMessageBytes = 1024

// Notice is what an Event says.
type Notice struct {
	// Kind is Normal or Warning.
	Kind, Reason, Message string
}

// VerdictNotice tells how a run ended.
func VerdictNotice(summary api.Summary, reason string) Notice {
	kind := corev1.EventTypeWarning
	if summary.Verdict == api.Pass {
		kind = corev1.EventTypeNormal
	}
	message := fmt.Sprintf("Run %s: %s", summary.RunID, reason)
	if len(summary.Findings) > 0 && summary.Verdict != api.Pass {
		message += fmt.Sprintf(" (%s)", summary.Findings[0])
	}
	return Notice{kind, "Verdict" + string(summary.Verdict), message}
}

// Tell is Event for a Notice.
func (s Store) Tell(ctx context.Context, notice Notice) error {
	return s.Event(ctx, notice.Kind, notice.Reason, notice.Message)
}

// Event puts a core Event on the workload.
func (s Store) Event(ctx context.Context, kind, reason, message string) error {
	return Event(ctx, s.Cluster, s.Workload.Object, kind, reason, message)
}

// Event puts a core Event on an object that knows its kind.
func Event(ctx context.Context, cluster *kube.Cluster, object kube.Object, kind, reason, message string) error {
	now := metav1.NewTime(cluster.Clock.Now())
	apiVersion, objectKind := object.GetObjectKind().GroupVersionKind().ToAPIVersionAndKind()
	_, err := cluster.Typed.CoreV1().Events(object.GetNamespace()).Create(ctx, &corev1.Event{
		ObjectMeta: metav1.ObjectMeta{GenerateName: "scale-sentry-"},
		InvolvedObject: corev1.ObjectReference{
			APIVersion: apiVersion, Kind: objectKind, Namespace: object.GetNamespace(), Name: object.GetName(), UID: object.GetUID(),
		},
		Type: kind, Reason: reason, Message: strings.ToValidUTF8(message[:min(len(message), eventMessageBytes)], ""),
		Source: corev1.EventSource{Component: kube.FieldManager}, FirstTimestamp: now, LastTimestamp: now, Count: 1,
	}, metav1.CreateOptions{FieldManager: kube.FieldManager})
	return err
}
