package restore

import (
	"context"
	"errors"
	"strconv"
	"time"
)

// ErrNotArmed means that the run's restorer does not stand by: not yet, or no longer.
var ErrNotArmed = errors.New("the workload lacks the restorer's annotation " + ArmedAnnotation)

// BusyError refuses a second run on a workload.
type BusyError struct {
	// Marker holds only the Run if that has not scaled to zero yet.
	Marker Marker
}

func (e *BusyError) Error() string {
	switch m := e.Marker; {
	case m.Run == "":
		return "it has the marker of another tool, with the count " + strconv.Quote(m.Count)
	case m.Expires.IsZero():
		return "chaos run " + m.Run + " has it"
	default:
		return "chaos run " + m.Run + " has it until " + m.Expires.UTC().Format(time.RFC3339)
	}
}

func (o *Object) vacant() error {
	if marker := o.marker(); marker.Blocks(o.Spec.Replicas, o.ReadAt) {
		return &BusyError{*marker}
	}
	return nil
}

// Arm lets the claim's run, and no other, scale to zero. It is the caller's proof that it could undo that:
// the server has taken a patch from it, and would take one that changes the count.
func Arm(ctx context.Context, client Client, claim Claim) error {
	return onLatest(ctx, client, claim, func(object *Object) error {
		if err := object.vacant(); err != nil {
			return err
		}
		if err := object.patch().scale(0).send(ctx, client, true); err != nil {
			return err
		}
		return object.unmark().annotate(ArmedAnnotation, claim.Run).send(ctx, client, false)
	})
}

func (c Claim) armedOn(object *Object) error {
	switch err, armed := object.vacant(), object.armedFor(); {
	case err != nil:
		return err
	case armed == "":
		return ErrNotArmed
	case armed != c.Run:
		return &BusyError{Marker{Run: armed}}
	default:
		return nil
	}
}

// Armed returns nil if Inject would go ahead now.
func Armed(ctx context.Context, client Client, claim Claim) error {
	return onLatest(ctx, client, claim, claim.armedOn)
}

// Inject sets the count to zero and leaves the marker, in one patch. As that patch is tied to a version of the
// object that was armed, it fails however late it arrives once Undo has run. Undo must follow any error.
func Inject(ctx context.Context, client Client, claim Claim, ttl time.Duration) (original int32, expires time.Time, err error) {
	err = onLatest(ctx, client, claim, func(object *Object) error {
		if err := claim.armedOn(object); err != nil {
			return err
		}
		if original = object.Spec.Replicas; original == 0 {
			return errors.New("someone else has scaled it to zero")
		}
		expires = object.ReadAt.Add(ttl + time.Second).Truncate(time.Second).UTC()
		return object.mark(claim.Run, original, expires).scale(0).send(ctx, client, false)
	})
	return original, expires, err
}
