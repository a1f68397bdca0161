// Package state keeps the recordings of runs that named no file, within a bound.
package state

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"time"
)

// The bound on the folder. The newest recording stays whatever its size.
const (
	MostRecordings = 100
	MostBytes      = 1 << 30
)

// stillWritten is how long after its last write a recording may belong to a run that is going on.
const stillWritten = 10 * time.Minute

// ours matches the names that Create gives, and no file that a user put there.
const ours = "[0-9][0-9][0-9][0-9][0-9][0-9][0-9][0-9]-[0-9][0-9][0-9][0-9][0-9][0-9]-????????.jsonl"

// Folder is where the recordings are.
func Folder() (string, error) {
	var err error
	base := os.Getenv("XDG_STATE_HOME")
	switch {
	case filepath.IsAbs(base): // The XDG specification says to ignore a relative path.
	case runtime.GOOS == "windows":
		base, err = os.UserCacheDir()
	default:
		base, err = os.UserHomeDir()
		base = filepath.Join(base, ".local", "state")
	}
	return filepath.Join(base, "scale-sentry", "recordings"), err
}

// Create opens the recording of a run with an id of eight characters, for its owner alone.
func Create(started time.Time, id string) (*os.File, error) {
	folder, err := Folder()
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return nil, err
	}
	return os.OpenFile(filepath.Join(folder, started.UTC().Format("20060102-150405-")+id+".jsonl"), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
}

// Prune removes the oldest recordings beyond the bound. What it cannot remove, a later run tries again.
func Prune(folder string, now time.Time) {
	entries, _ := os.ReadDir(folder)
	var recordings []os.FileInfo
	for _, entry := range entries {
		matches, _ := filepath.Match(ours, entry.Name())
		if info, err := entry.Info(); matches && err == nil {
			recordings = append(recordings, info)
		}
	}
	slices.SortFunc(recordings, func(x, y os.FileInfo) int { return y.ModTime().Compare(x.ModTime()) })
	var bytes int64
	for i, recording := range recordings {
		bytes += recording.Size()
		if i > 0 && (i >= MostRecordings || bytes > MostBytes) && now.Sub(recording.ModTime()) > stillWritten {
			_ = os.Remove(filepath.Join(folder, recording.Name()))
		}
	}
}
