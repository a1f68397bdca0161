// Package store keeps results in the cluster: the last in an annotation, ten in a ConfigMap, and Events.
package store

import (
	"context"
	"encoding/json"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/kube"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/target"
)

// LastResultAnnotation is on the workload itself and not its pod template, so writing it starts no rollout.
const LastResultAnnotation = kube.Prefix + "last-result"

// Store writes the results of one workload.
type Store struct {
	Cluster  *kube.Cluster
	Workload *target.Workload
	// HistoryElsewhere leaves out the ConfigMap, for a ScaleValidation whose status holds the history.
	HistoryElsewhere bool
}

// Carried is what the last run left for this one. An annotation that someone has mangled leaves nothing.
func (s Store) Carried() api.Carried {
	var last api.Summary
	if json.Unmarshal([]byte(s.Workload.Object.GetAnnotations()[LastResultAnnotation]), &last) != nil {
		return api.Carried{}
	}
	return last.Carried
}

// Save makes every write that it can, and returns an error for each that it could not.
func (s Store) Save(ctx context.Context, summary api.Summary, reason string) (failures []error) {
	for _, write := range []struct {
		what string
		do   func(context.Context) error
	}{
		{"the workload's annotation", func(ctx context.Context) error { return s.annotate(ctx, summary) }},
		{"its history", func(ctx context.Context) error { return s.addToHistory(ctx, summary) }},
		{"an Event", func(ctx context.Context) error { return s.Tell(ctx, VerdictNotice(summary, reason)) }},
	} {
		if err := kube.Persist(ctx, write.do); err != nil {
			failures = append(failures, fmt.Errorf("the result is not in %s: %w", write.what, err))
		}
	}
	return failures
}

func (s Store) annotate(ctx context.Context, summary api.Summary) error {
	text, err := json.Marshal(summary)
	if err != nil {
		return err
	}
	patch, err := kube.AnnotationPatch(s.Workload.Object.GetUID(), LastResultAnnotation, string(text))
	if err != nil {
		return err
	}
	_, err = s.Workload.Client(s.Cluster.Clients).Patch(ctx, s.Workload.Name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: kube.FieldManager})
	return err
}
