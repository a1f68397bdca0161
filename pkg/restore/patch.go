package restore

import (
	"context"
	"encoding/json"
	"errors"
	"strconv"
	"time"
)

// What a Client's errors are told apart by.
var (
	ErrGone     = errors.New("the workload was deleted")
	ErrConflict = errors.New("the workload changed while it was being patched")
)

// Client reaches one workload.
type Client interface {
	Get(context.Context) (*Object, error)
	// Patch sends a JSON merge patch as FieldManager.
	Patch(ctx context.Context, patch []byte, dryRun bool) error
}

// patch takes effect only on the very version of the object that it was decided on.
type patch struct {
	Metadata struct {
		ResourceVersion string `json:"resourceVersion"`
		// A nil value removes the annotation.
		Annotations   map[string]*string `json:"annotations,omitempty"`
		ManagedFields []json.RawMessage  `json:"managedFields,omitempty"`
	} `json:"metadata"`
	Spec struct {
		Replicas *int32 `json:"replicas,omitempty"`
	} `json:"spec,omitzero"`
}

func (o *Object) patch() *patch {
	p := &patch{}
	p.Metadata.ResourceVersion, p.Metadata.Annotations = o.Metadata.ResourceVersion, map[string]*string{}
	return p
}

// unmark is a patch that removes all our annotations.
func (o *Object) unmark() *patch {
	p := o.patch()
	for _, key := range Annotations() {
		p.Metadata.Annotations[key] = nil
	}
	return p
}

func (o *Object) mark(run string, original int32, expires time.Time) *patch {
	return o.unmark().annotate(CountAnnotation, strconv.Itoa(int(original))).annotate(RunAnnotation, run).annotate(ExpiresAnnotation, expires.UTC().Format(time.RFC3339))
}

func (p *patch) annotate(key, value string) *patch {
	p.Metadata.Annotations[key] = &value
	return p
}

func (p *patch) scale(replicas int32) *patch {
	p.Spec.Replicas = &replicas
	return p
}

func (p *patch) send(ctx context.Context, client Client, dryRun bool) error {
	text, err := json.Marshal(p)
	if err != nil {
		return err
	}
	return client.Patch(ctx, text, dryRun)
}

// onLatest reads the object and acts on it, again for as long as others get in between.
func onLatest(ctx context.Context, client Client, claim Claim, act func(*Object) error) error {
	for {
		object, err := client.Get(ctx)
		if err != nil {
			return err
		}
		if object.Metadata.DeletionTimestamp != "" || claim.UID != "" && object.Metadata.UID != claim.UID {
			return ErrGone
		}
		if err := act(object); !errors.Is(err, ErrConflict) {
			return err
		}
	}
}
