package cmd

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
)

// shortLoad is the command line of a brief load on a server that answers with status.
func shortLoad(t *testing.T, status int) []string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Location", "http://ann:sesame4@127.0.0.1:1/?session=sesame5")
		w.WriteHeader(status)
	}))
	t.Cleanup(server.Close)
	address := strings.Replace(server.URL, "//", "//ann:sesame1@", 1) + "/pay?token=sesame2"
	return []string{"load", address, "--rps=20", "--duration=300ms", "-H", "X-Api-Key: sesame3"}
}

func TestARunKeepsItsRecordingAndNoFormatHoldsACredential(t *testing.T) {
	for _, status := range []int{http.StatusOK, http.StatusFound} {
		t.Setenv("XDG_STATE_HOME", t.TempDir())
		folder, args := t.TempDir(), shortLoad(t, status)
		for _, format := range runFormats {
			args = append(args, "-o", format+"="+filepath.Join(folder, format))
		}
		got := plugin(t, args...)
		_, kept, said := strings.Cut(strings.TrimSpace(got.stderr), "Recording: ")
		require.True(t, said, got.stderr)
		assert.Equal(t, filepath.Join(os.Getenv("XDG_STATE_HOME"), "scale-sentry", "recordings"), filepath.Dir(kept))
		assert.NotContains(t, got.stdout+got.stderr+textOf(t, kept), "sesame")
		for _, format := range runFormats {
			written := textOf(t, filepath.Join(folder, format))
			assert.Contains(t, written, "127.0.0.1", format)
			assert.NotContains(t, written, "sesame", format)
			assert.Equal(t, written, plugin(t, "report", kept, "-o", format).stdout, "%s comes from the recording alone", format)
		}
	}
}

func TestARunGoesOnWithoutAStateFolder(t *testing.T) {
	t.Setenv("XDG_STATE_HOME", flagFile(t, "a file, so no folder can be made in it"))
	got := plugin(t, append(shortLoad(t, http.StatusOK), "-o", "json")...)
	assert.Contains(t, got.stderr, "No recording is kept")
	assert.NotEqual(t, api.Error, got.document(t).Verdict)
}

func TestARunThatNeverBeganKeepsNoRecording(t *testing.T) {
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	assert.Equal(t, api.ExitError, plugin(t, shortLoad(t, http.StatusNotFound)...).exit)
	kept, err := filepath.Glob(os.Getenv("XDG_STATE_HOME") + "/*/*/*")
	require.NoError(t, err)
	assert.Empty(t, kept)
}
