package restore

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
)

// Why Undo cannot tell what to restore. It has then changed nothing.
var (
	ErrNoCount    = errors.New("no replica count")
	ErrMarkerLost = errors.New("a chaos run scaled it to zero, and someone has removed the marker; that run or its restorer still restores it at the expiry")
)

// Claim is what a run knows of its own fault. The zero Claim, that of `chaos revert`, undoes anyone's.
type Claim struct {
	UID string `json:"uid"`
	Run string `json:"run"`
	// Replicas is restored if someone removes the marker and leaves the workload at zero.
	Replicas int32 `json:"replicas"`
}

// Action is what undoing came to.
type Action string

// The actions.
const (
	// Untouched means that there was nothing to undo, or no longer.
	Untouched Action = "untouched"
	Restored  Action = "restored"
	// Kept means that someone else had set a count, so only the marker went.
	Kept Action = "kept"
	Gone Action = "gone"
)

// Outcome is an Action and the count that the workload was left with.
type Outcome struct {
	Action   Action
	Replicas int32
}

// owns reports whether a marker is this claim's to remove.
func (c Claim) owns(marker *Marker) bool {
	return marker != nil && (c.Run == "" || marker.Run == c.Run)
}

// holds reports whether the workload is at zero by this claim's doing.
func (c Claim) holds(o *Object) bool {
	switch marker := o.marker(); {
	case o.Spec.Replicas != 0:
		return false
	case c.owns(marker):
		// A zero that someone set after us is a count like any other. Another tool's marker comes with its own zero.
		return marker.Run == "" || !o.countIsAnothers()
	default:
		// A controller that rewrites annotations has taken the marker, or `rollout undo` has put an old one in its place.
		return o.countIsOurs() && (marker == nil || marker.Expired(o.ReadAt))
	}
}

func (c Claim) original(o *Object) (int32, error) {
	count, err := int32(0), ErrMarkerLost
	if marker := o.marker(); c.owns(marker) {
		count, err = marker.Replicas()
	}
	if err != nil && c.Replicas > 0 {
		return c.Replicas, nil
	}
	return count, err
}

// next is the rule: the patch that brings the workload one step nearer to showing no trace of the fault, or nil.
func (c Claim) next(o *Object) (*patch, Outcome, error) {
	untouched := Outcome{Untouched, o.Spec.Replicas}
	switch marker, armed := o.marker(), o.armedFor(); {
	case c.holds(o):
		count, err := c.original(o)
		return o.unmark().scale(count), Outcome{Restored, count}, err
	case c.owns(marker):
		return o.unmark(), Outcome{Kept, o.Spec.Replicas}, nil
	case marker != nil:
		return nil, untouched, nil
	case armed != "" && (c.Run == "" || armed == c.Run):
		return o.unmark(), untouched, nil
	case o.countIsOurs():
		// While we are its manager, the owner's next server-side apply of another count conflicts.
		release := o.patch()
		release.Metadata.ManagedFields = slices.DeleteFunc(slices.Clone(o.Metadata.ManagedFields), isOurCount)
		if len(release.Metadata.ManagedFields) == 0 { // The API's way to say "none": an empty list would be ignored.
			release.Metadata.ManagedFields = []json.RawMessage{json.RawMessage("{}")}
		}
		return release, untouched, nil
	default:
		return nil, untouched, nil
	}
}

// mostSteps is above the two patches that undoing takes. It ends a fight with a webhook that reverts them.
const mostSteps = 4

// Undo follows the rule until nothing is left to do. Any number of callers may, at once and again.
// After an error, the outcome says how far it came.
func Undo(ctx context.Context, client Client, claim Claim) (Outcome, error) {
	outcome := Outcome{Action: Untouched}
	for range mostSteps {
		done := false
		err := onLatest(ctx, client, claim, func(object *Object) error {
			step, leadsTo, err := claim.next(object)
			if done = step == nil; err == nil && !done {
				err = step.send(ctx, client, false)
			}
			if err == nil && outcome.Action == Untouched {
				outcome = leadsTo
			}
			return err
		})
		if errors.Is(err, ErrGone) {
			return Outcome{Action: Gone}, nil
		}
		if err != nil || done {
			return outcome, err
		}
	}
	return outcome, errors.New("the patches are accepted and do not last: an admission webhook or a controller undoes them")
}
