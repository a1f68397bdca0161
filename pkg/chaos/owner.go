package chaos

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/kube"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/record"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/target"
)

// WatchOwner records the health that an owner reports, now and until ctx ends.
func WatchOwner(ctx context.Context, cluster *kube.Cluster, owner target.ID, sink record.Sink) error {
	var last *record.OwnerStatus
	return kube.Start(ctx, owner.Client(cluster.Streams), kube.Watch[*unstructured.Unstructured]{
		Selector: kube.Named(owner.Name),
		Changed: func(object *unstructured.Unstructured, _ bool) {
			if signals := healthSignals(object); last == nil || !slices.Equal(signals, last.Signals) {
				last = &record.OwnerStatus{Owner: owner.ObjectRef, Signals: signals}
				sink.Add(last)
			}
		},
	})
}

// healthSignals picks from a status what speaks of health, by the names that operators commonly use.
// Times, generations and messages are left out: they change with any reconcile.
func healthSignals(object *unstructured.Unstructured) []string {
	status, _ := object.Object["status"].(map[string]any)
	signals := signalsIn("", status)
	slices.Sort(signals)
	return signals
}

func signalsIn(path string, fields map[string]any) (signals []string) {
	for name, value := range fields {
		switch value := value.(type) {
		case map[string]any:
			signals = append(signals, signalsIn(path+name+".", value)...)
		case []any:
			for _, item := range value {
				// OLM keeps a history under this name, whose entries have no type.
				if condition, _ := item.(map[string]any); name == "conditions" && condition["type"] != nil {
					signals = append(signals, fmt.Sprintf("%s%v=%v", path, condition["type"], condition["status"]))
				}
			}
		default:
			if speaksOfHealth(name, value) {
				signals = append(signals, fmt.Sprintf("%s%s=%v", path, name, value))
			}
		}
	}
	return signals
}

func speaksOfHealth(name string, value any) bool {
	name = strings.ToLower(name)
	has := func(words ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(name, word) })
	}
	// Argo CD's operator, for one, names a field after each component and gives it a pod's phase.
	return value == "Running" || has("phase", "state", "status", "health", "ready", "available") && !has("time", "message", "generation")
}
