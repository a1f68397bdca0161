// Package run takes one validate, load or chaos run from start to end.
package run

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/analyze"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/record"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/version"
)

// Console is the user's side of a run.
type Console interface {
	// Say prints one line of progress.
	Say(format string, args ...any)
	// Show updates the live view; nil clears it.
	Show(*api.Status)
	// Confirm returns an error unless the run may go ahead.
	Confirm(ctx context.Context, question string) error
}

// Env is what a run has besides its spec.
type Env struct {
	Console Console
	// Record is the file for the recording, or empty for one in the state folder.
	Record string
	// Recording, if set, gets the recording as well, in the state folder's place. It must not fail.
	Recording io.Writer
	// DryRun ends a validation after its checks, with nothing changed.
	DryRun bool
	// Tracker is nil unless the validation is an object in the cluster.
	Tracker Tracker
}

// awaitPoll is how often a waiting run looks at the analysis.
const awaitPoll = 50 * time.Millisecond

// journal times each event, writes it to the recording and folds it into the analysis.
type journal struct {
	console Console
	id      string
	zero    time.Time

	lock     sync.Mutex
	analysis *analyze.Analysis
	file     *os.File
	// inState says that file is in the state folder.
	inState bool
	copy    io.Writer
	// writeErr is the first failure to write. The run goes on without its recording.
	writeErr error
	closed   bool
}

func newRunID() string { return strings.ToLower(rand.Text()[:8]) }

func openJournal(env Env, run record.Run) (*journal, error) {
	j := &journal{console: env.Console, id: newRunID(), zero: time.Now(), analysis: analyze.New(), copy: env.Recording}
	if err := j.openFile(env); err != nil {
		return nil, err
	}
	run.ID, run.Version, run.StartedAt = j.id, version.String(), j.zero.UTC()
	j.Add(&run)
	if j.writeErr != nil && !j.inState {
		return nil, errors.Join(fmt.Errorf("--record: %w", j.writeErr), j.file.Close())
	}
	return j, nil
}

// Now reads the recording's clock.
func (j *journal) Now() time.Duration { return time.Since(j.zero) }

// Add records an event, unless the run has ended.
func (j *journal) Add(event record.Event) {
	j.lock.Lock()
	defer j.lock.Unlock()
	if j.closed {
		return
	}
	entry := record.Entry{At: j.Now(), Event: event}
	_, j.closed = event.(*record.End)
	if err := j.analysis.Add(entry); err != nil {
		// Keeping it would leave a recording that cannot be read; the verdict must still show the loss.
		entry.Event = &record.Findings{Verdict: api.Error, Reason: "A generator's report is damaged: " + err.Error()}
		_ = j.analysis.Add(entry) // Findings cannot fail.
	}
	if j.file != nil && j.writeErr == nil {
		j.writeErr = record.Write(j.file, entry)
	}
	if j.copy != nil {
		_ = record.Write(j.copy, entry) // See Env.Recording.
	}
}

// ask reads the analysis as it stands now.
func ask[Answer any](j *journal, question func(*analyze.Analysis) Answer) Answer {
	j.lock.Lock()
	defer j.lock.Unlock()
	j.analysis.Tick(j.Now())
	return question(j.analysis)
}

// await keeps the live view going until the condition holds. It is false if ctx ended first.
func (j *journal) await(ctx context.Context, condition func(*analyze.Analysis) bool) bool {
	poll := time.NewTicker(awaitPoll)
	defer poll.Stop()
	for polls := 0; !ask(j, condition); polls++ {
		if polls%10 == 0 {
			j.console.Show(ask(j, (*analyze.Analysis).Status))
		}
		select {
		case <-ctx.Done():
			return false
		case <-poll.C:
		}
	}
	return true
}

// awaitFor is await with a limit.
func (j *journal) awaitFor(ctx context.Context, limit time.Duration, condition func(*analyze.Analysis) bool) bool {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	return j.await(ctx, condition)
}

// close records how the run ended, with cause as the reason if it ended early, and returns its result.
func (j *journal) close(ctx context.Context, cause error) *api.Result {
	var refused *refusal
	switch {
	case ctx.Err() != nil: // Whatever failed, failed because of that.
	case errors.As(cause, &refused):
		j.Add((*record.Findings)(refused))
	case cause != nil:
		j.Add(&record.Findings{Verdict: api.Error, Reason: cause.Error()})
	}
	j.Add(&record.End{Interrupted: ctx.Err() != nil})
	j.console.Show(nil)
	result := j.analysis.Result()
	j.closeFile(result)
	return result
}
