package restore

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"
)

const (
	// InjectWithin is how long an armed restorer waits for the fault before it takes the plugin for dead.
	InjectWithin = 20 * time.Second
	// headStart lets a plugin that lives restore first, so that it can time the recovery.
	headStart = 2 * time.Second
	// lastLooks is how often a restorer that is told to stop, and has never seen the workload, tries again.
	// It may have been restarted with the fault in place, on a node whose network is not up yet.
	lastLooks = 5
)

// Order is a restorer's one argument, as JSON.
type Order struct {
	Claim
	// Path is the workload's on the API server.
	Path string        `json:"path"`
	TTL  time.Duration `json:"ttl"`
}

// Restorer stands by in the cluster for one run.
type Restorer struct {
	Order
	Client Client
	Log    io.Writer
	// Poll is the time between two looks at the workload.
	Poll time.Duration

	// armedAt and expires are on the API server's clock.
	armedAt, expires time.Time
	// engaged is set once the workload may bear a trace of this run.
	engaged  bool
	remarked bool
	said     string
}

// Serve arms the workload, waits, and undoes the fault: when it expires, when someone else has ended it, and
// at once when ctx ends. It gives up on no error, since its Job's deadline bounds it.
func (r *Restorer) Serve(ctx context.Context) {
	// The end of ctx is the order to act, so it must cut no request short.
	requests := context.WithoutCancel(ctx)
	for r.standBy(requests) && ctx.Err() == nil {
		select {
		case <-ctx.Done():
		case <-time.After(r.Poll):
		}
	}
	for looks := 0; !r.engaged && looks < lastLooks && r.standBy(requests); looks++ {
		time.Sleep(r.Poll)
	}
	for r.engaged {
		outcome, err := Undo(requests, r.Client, r.Claim)
		if err == nil {
			r.say(fmt.Sprintf("%s, at %d replicas", outcome.Action, outcome.Replicas))
			return
		}
		r.say(err.Error())
		time.Sleep(r.Poll)
	}
}

// standBy takes one look, and reports whether to go on waiting.
func (r *Restorer) standBy(ctx context.Context) (wait bool) {
	var unarmed bool
	err := onLatest(ctx, r.Client, r.Claim, func(object *Object) error {
		r.engaged = true
		held, armed := r.holds(object), object.armedFor() == r.Run
		if (held || armed) && r.armedAt.IsZero() { // This may be a restart in mid-run.
			r.armedAt = object.ReadAt
		}
		switch {
		case held:
			r.learn(object)
			r.say("at zero until " + r.expires.Format(time.RFC3339))
			if wait = !object.ReadAt.After(r.expires.Add(headStart)); wait {
				r.remark(ctx, object)
			}
		case armed:
			wait = object.ReadAt.Sub(r.armedAt) < InjectWithin
		case r.armedAt.IsZero() && !r.owns(object.marker()):
			unarmed, wait = true, true
			if err := Arm(ctx, r.Client, r.Claim); err != nil {
				return err
			}
			r.armedAt = object.ReadAt
		}
		return nil
	})
	var busy *BusyError
	switch {
	case err != nil:
		r.say(err.Error())
		return !errors.Is(err, ErrGone) && !errors.As(err, &busy)
	case unarmed:
		r.say("armed")
	}
	return wait
}

// learn keeps what the marker says, in case someone removes it.
func (r *Restorer) learn(object *Object) {
	if count, err := r.original(object); err == nil {
		r.Replicas = count
	}
	if marker := object.marker(); r.owns(marker) && !marker.Expires.IsZero() {
		r.expires = marker.Expires
	} else if r.expires.IsZero() {
		r.expires = object.ReadAt.Add(r.TTL)
	}
}

// remark puts back a marker that was removed, for `chaos status` and `chaos revert` to find.
// It does so once, so as not to fight a controller.
func (r *Restorer) remark(ctx context.Context, object *Object) {
	if !r.remarked && !r.owns(object.marker()) {
		r.remarked = object.mark(r.Run, r.Replicas, r.expires).send(ctx, r.Client, false) == nil
	}
}

// say logs what is new. The plugin quotes the last line of a restorer that does not arm.
func (r *Restorer) say(text string) {
	if text != r.said {
		fmt.Fprintln(r.Log, text)
	}
	r.said = text
}
