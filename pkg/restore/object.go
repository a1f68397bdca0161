// Package restore holds the one rule for undoing a scale to zero, which the plugin, `chaos revert` and the
// restorer in the cluster all follow, and that restorer itself.
package restore

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// The annotations. Released ones must be understood for ever.
const (
	// CountAnnotation is the one that other tools write too, with nothing beside it.
	CountAnnotation   = "chaos.operatorchaos.io/original-replicas"
	RunAnnotation     = "validation.scale-sentry.ek.co/chaos-run"
	ExpiresAnnotation = "validation.scale-sentry.ek.co/chaos-expires"
	// ArmedAnnotation names the one run that may scale to zero. Its restorer writes it, and takes it away when it ends.
	ArmedAnnotation = "validation.scale-sentry.ek.co/chaos-armed"
)

// Annotations lists them all.
func Annotations() []string {
	return []string{CountAnnotation, RunAnnotation, ExpiresAnnotation, ArmedAnnotation}
}

// FieldManager is the name under which the count is written.
const FieldManager = "scale-sentry"

// Marker is what a scale to zero leaves on its workload.
type Marker struct {
	// Count is as it was written, by whatever tool.
	Count string
	// Run and Expires are zero on a marker that holds only the count.
	Run     string
	Expires time.Time
}

// MarkerIn returns nil if the annotations hold none.
func MarkerIn(annotations map[string]string) *Marker {
	count, marked := annotations[CountAnnotation]
	if !marked {
		return nil
	}
	expires, _ := time.Parse(time.RFC3339, annotations[ExpiresAnnotation]) // One that is mangled never passes.
	return &Marker{Count: count, Run: annotations[RunAnnotation], Expires: expires}
}

// Replicas reads the count.
func (m *Marker) Replicas() (int32, error) {
	count, err := strconv.ParseUint(strings.TrimSpace(m.Count), 10, 31)
	if err != nil {
		return 0, fmt.Errorf("annotation %s holds %q, which is %w", CountAnnotation, m.Count, ErrNoCount)
	}
	return int32(count), nil
}

// Expired reports whether the marker has an expiry that has passed.
func (m *Marker) Expired(now time.Time) bool { return !m.Expires.IsZero() && now.After(m.Expires) }

// Blocks reports whether the marker keeps another run off a workload with that count. An expired one above
// zero does not: `rollout undo` brings back the annotations that a ReplicaSet once copied.
func (m *Marker) Blocks(replicas int32, now time.Time) bool {
	return m != nil && (replicas == 0 || !m.Expired(now))
}

// Object is the part of a Deployment or StatefulSet that the rule reads.
type Object struct {
	Metadata struct {
		UID               string            `json:"uid"`
		ResourceVersion   string            `json:"resourceVersion"`
		DeletionTimestamp string            `json:"deletionTimestamp"`
		Annotations       map[string]string `json:"annotations"`
		ManagedFields     []json.RawMessage `json:"managedFields"`
	} `json:"metadata"`
	Spec struct {
		Replicas int32 `json:"replicas"`
	} `json:"spec"`
	// ReadAt is the API server's time, the one clock that a laptop and a pod share.
	ReadAt time.Time `json:"-"`
}

func (o *Object) marker() *Marker { return MarkerIn(o.Metadata.Annotations) }

func (o *Object) armedFor() string { return o.Metadata.Annotations[ArmedAnnotation] }

// countManager returns who holds spec.replicas by one entry of managedFields, or "".
func countManager(raw json.RawMessage) string {
	var entry struct {
		Manager string `json:"manager"`
		Fields  struct {
			Spec struct {
				Replicas *struct{} `json:"f:replicas"`
			} `json:"f:spec"`
		} `json:"fieldsV1"`
	}
	if json.Unmarshal(raw, &entry) != nil || entry.Fields.Spec.Replicas == nil {
		return ""
	}
	return entry.Manager
}

func isOurCount(entry json.RawMessage) bool { return countManager(entry) == FieldManager }

// countIsOurs reports whether nobody has changed the count since we did.
func (o *Object) countIsOurs() bool { return slices.ContainsFunc(o.Metadata.ManagedFields, isOurCount) }

// countIsAnothers differs from !countIsOurs where managedFields have been cleared.
func (o *Object) countIsAnothers() bool {
	return !o.countIsOurs() && slices.ContainsFunc(o.Metadata.ManagedFields, func(entry json.RawMessage) bool { return countManager(entry) != "" })
}
