// Package agent is the load generator as it runs in a pod, and the wire format between it and the plugin.
// Commands arrive in a pod annotation and lines leave through the log, so neither needs exec.
package agent

import (
	"time"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
)

// WireVersion changes when a plugin could no longer drive an older agent.
const WireVersion = 2

// IdleLimit is how long an agent, or the pod that waits for one, lives without work.
const IdleLimit = 2 * time.Minute

// RepeatSuffix names the file beside that of the commands, in which a line's number asks for the log again from there.
const RepeatSuffix = "-repeat"

// Command is what the plugin wants of a generator. The annotation holds only the latest.
type Command struct {
	// Number rises by one with each command.
	Number int `json:"number"`
	// SpecPart is the next piece of the sealed load.Spec; MoreParts says that it is not the last.
	SpecPart  []byte `json:"specPart,omitempty"`
	MoreParts bool   `json:"moreParts,omitempty"`
	// Trial sends one request first, and starts no load if that fails.
	Trial bool `json:"trial,omitempty"`
	// Probe sends the trial request in each of these protocols, and nothing else.
	Probe []load.Protocol `json:"probe,omitempty"`
	// Shape starts a load, in place of the one that is running.
	Shape *load.Shape `json:"shape,omitempty"`
	// StartAt, on the generator's own clock, holds the load back so that several start together.
	StartAt time.Duration `json:"startAt,omitempty"`
	// KeepGoing turns the breaker off for that load.
	KeepGoing bool `json:"keepGoing,omitempty"`
	// Stop ends the load and the agent.
	Stop bool `json:"stop,omitempty"`
}

// Line is one line of a generator's log. One with none of the optional fields only shows that it lives.
type Line struct {
	// Number counts from 1 with no holes, so that a reader can tell a repeat and a loss.
	// It is zero on a line that only keeps the log from falling silent during a load.
	Number int64 `json:"n"`
	// At is the time on the generator's own monotonic clock.
	At time.Duration `json:"at"`
	// Command is the number of the command that this line answers.
	Command int `json:"command,omitempty"`

	Hello  *Hello       `json:"hello,omitempty"`
	Trial  *load.Trial  `json:"trial,omitempty"`
	Offers []load.Offer `json:"offers,omitempty"`
	// Started says that the load's first request is due At.
	Started  bool           `json:"started,omitempty"`
	Interval *load.Interval `json:"interval,omitempty"`
	// Throttled is the running total of the time that the CPU limit withheld from this load.
	Throttled time.Duration `json:"throttled,omitempty"`
	// Ended follows the load's last Interval.
	Ended Ending `json:"ended,omitempty"`
	// Error is why the agent is about to exit.
	Error string `json:"error,omitempty"`
}

// Hello is the first line.
type Hello struct {
	WireVersion int    `json:"wireVersion"`
	Version     string `json:"version"`
	// PublicKey is what the spec is sealed to.
	PublicKey []byte `json:"publicKey"`
}

// Ending is why a load ended.
type Ending string

// The endings.
const (
	Completed  Ending = "completed"
	Stopped    Ending = "stopped"
	Replaced   Ending = "replaced"
	Tripped    Ending = "tripped"
	Terminated Ending = "terminated"
)

// Error lets an ending be the cause of a cancelled context.
func (e Ending) Error() string { return string(e) }
