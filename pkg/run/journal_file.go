package run

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/state"
)

// openFile opens the file that was named, or else one in the state folder, which a run can do without.
func (j *journal) openFile(env Env) (err error) {
	switch {
	case env.Record != "":
		if j.file, err = os.OpenFile(env.Record, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o666); err != nil {
			return fmt.Errorf("--record: %w", err)
		}
	case env.Recording == nil && !env.DryRun:
		if j.file, err = state.Create(j.zero, j.id); err != nil {
			j.console.Say("No recording is kept: %v. Name a file with --record.", err)
		}
		j.inState = err == nil
	}
	return nil
}

func (j *journal) closeFile(result *api.Result) {
	if j.file == nil {
		return
	}
	err := cmp.Or(j.writeErr, j.file.Close())
	if j.inState && result.Verdict == api.Error && result.Timeline == nil {
		_ = os.Remove(j.file.Name()) // A mistyped name must not push a real run out of the folder.
		return
	}
	if err != nil {
		j.console.Say("The recording is incomplete: %v", err)
	}
	if j.inState {
		j.console.Say("Recording: %s", j.file.Name())
		state.Prune(filepath.Dir(j.file.Name()), time.Now())
	}
}
