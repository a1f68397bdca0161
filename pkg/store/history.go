package store

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/kube"
)

const (
	// HistoryLength is how many results are kept.
	HistoryLength = 10
	historyKey    = "history.json"
)

// HistoryName is the name of the ConfigMap that holds a workload's results.
func HistoryName(workload api.ObjectRef) string { return kube.NameFor("history", workload) }

// History returns the stored results, newest first.
func History(ctx context.Context, cluster *kube.Cluster, workload api.ObjectRef) ([]api.Summary, error) {
	stored, err := cluster.Typed.CoreV1().ConfigMaps(workload.Namespace).Get(ctx, HistoryName(workload), metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("read the history of %s: %w", workload, err)
	}
	return decodeHistory[api.Summary](stored)
}

func decodeHistory[Entry any](stored *corev1.ConfigMap) (entries []Entry, err error) {
	if text := stored.Data[historyKey]; text != "" {
		if err := json.Unmarshal([]byte(text), &entries); err != nil {
			return nil, apierrors.NewBadRequest(fmt.Sprintf("%s in ConfigMap %s is damaged: %v; mend or delete it", historyKey, stored.Name, err))
		}
	}
	return entries, nil
}

func (s Store) addToHistory(ctx context.Context, summary api.Summary) error {
	if s.HistoryElsewhere {
		return nil
	}
	summary.Carried = api.Carried{}
	entry, err := json.Marshal(summary)
	if err != nil {
		return err
	}
	configMaps := s.Cluster.Typed.CoreV1().ConfigMaps(s.Workload.Namespace)
	raced := func(err error) bool { return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) }
	return retry.OnError(retry.DefaultRetry, raced, func() error {
		stored, err := configMaps.Get(ctx, HistoryName(s.Workload.ObjectRef), metav1.GetOptions{})
		isNew := apierrors.IsNotFound(err)
		if isNew {
			stored = &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{
				Name: HistoryName(s.Workload.ObjectRef), Labels: map[string]string{kube.ManagedByLabel: kube.ManagedBy},
			}}
		} else if err != nil {
			return err
		}
		if err := prepend(stored, entry); err != nil {
			return err
		}
		// Owned, so that it goes with the workload. Blocking that deletion would need one more right.
		stored.OwnerReferences = []metav1.OwnerReference{{
			APIVersion: s.Workload.APIVersion, Kind: s.Workload.Kind, Name: s.Workload.Name, UID: s.Workload.Object.GetUID(),
		}}
		if isNew {
			_, err = configMaps.Create(ctx, stored, metav1.CreateOptions{FieldManager: kube.FieldManager})
		} else {
			_, err = configMaps.Update(ctx, stored, metav1.UpdateOptions{FieldManager: kube.FieldManager})
		}
		return err
	})
}

// prepend keeps the other entries as they are, with whatever fields a later release gave them.
func prepend(stored *corev1.ConfigMap, entry json.RawMessage) error {
	entries, err := decodeHistory[json.RawMessage](stored)
	if err != nil {
		return err
	}
	// The entry is there already if the reply to an earlier try was lost.
	entries = slices.Insert(slices.DeleteFunc(entries, func(each json.RawMessage) bool { return slices.Equal(each, entry) }), 0, entry)
	text, err := json.Marshal(entries[:min(len(entries), HistoryLength)])
	stored.Data = map[string]string{historyKey: string(text)}
	return err
}
