package state

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func recording(t *testing.T, age time.Duration, size int64) string {
	written := time.Now().Add(-age)
	file, err := Create(written, fmt.Sprintf("%08x", int(age.Seconds())))
	require.NoError(t, err)
	require.NoError(t, file.Truncate(size))
	require.NoError(t, file.Close())
	require.NoError(t, os.Chtimes(file.Name(), written, written))
	return file.Name()
}

func TestPruneKeepsTheNewestAndWhatIsNotOurs(t *testing.T) {
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	var paths []string
	for i := range MostRecordings + 2 {
		paths = append(paths, recording(t, time.Duration(i+1)*time.Hour, 10))
	}
	baseline := filepath.Join(filepath.Dir(paths[0]), "baseline.jsonl")
	require.NoError(t, os.Rename(recording(t, 1000*time.Hour, 10), baseline))

	Prune(filepath.Dir(baseline), time.Now())
	assert.FileExists(t, baseline)
	assert.FileExists(t, paths[MostRecordings-1])
	assert.NoFileExists(t, paths[MostRecordings])
	assert.NoFileExists(t, paths[MostRecordings+1])
}

func TestPruneBoundsBytesButSparesARunThatGoesOn(t *testing.T) {
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	huge, running, old := recording(t, time.Second, MostBytes+1), recording(t, time.Minute, 10), recording(t, time.Hour, 10)
	Prune(filepath.Dir(huge), time.Now())
	assert.FileExists(t, huge)
	assert.FileExists(t, running)
	assert.NoFileExists(t, old)
}
