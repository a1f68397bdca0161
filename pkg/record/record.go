// Package record defines the facts of a run and the file that holds them: JSON, one event a line.
// Released files must open for ever: add fields and kinds, and change or remove none.
package record

import (
	"encoding/json"
	"io"
	"time"
)

// FormatVersion is the version of the recordings that this build writes.
const FormatVersion = 1

// Event is one fact.
type Event interface{ kind() string }

// Entry is an event with its time: nanoseconds on the plugin's monotonic clock since the run began.
type Entry struct {
	At    time.Duration
	Event Event
}

// Sink takes events as they happen, from any goroutine.
type Sink interface {
	Add(Event)
	// Now reads the recording's clock.
	Now() time.Duration
}

// blanks returns one empty event of every kind.
func blanks() []Event {
	return []Event{
		&GeneratorLine{}, &Run{}, &Route{}, &Load{}, &Plan{}, &Fleet{}, &GeneratorClock{}, &GeneratorGone{}, &Findings{}, &End{},
		&Workload{}, &EarlierLoad{}, &Autoscaler{}, &Pod{}, &Endpoints{}, &Usage{}, &Notice{}, &Gap{},
		&DisruptionPlan{}, &Throttling{}, &Removal{}, &RemovalSkipped{},
		&ChaosPlan{}, &Injecting{}, &ScaledToZero{}, &Undone{}, &OwnerStatus{}, &SteadyState{},
	}
}

type line[Data any] struct {
	// FormatVersion is on the first line only.
	FormatVersion int           `json:"formatVersion,omitempty"`
	At            time.Duration `json:"at"`
	Kind          string        `json:"kind"`
	Data          Data          `json:"data"`
}

// Write appends an entry in one write, so that a killed run leaves whole lines. The first is a Run.
func Write(w io.Writer, entry Entry) error {
	out := line[Event]{At: entry.At, Kind: entry.Event.kind(), Data: entry.Event}
	if _, first := entry.Event.(*Run); first {
		out.FormatVersion = FormatVersion
	}
	return json.NewEncoder(w).Encode(out)
}
