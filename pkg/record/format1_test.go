package record

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The files in testdata/format1 are real runs of a released format. They are never edited or recorded again.
func TestEveryFieldOfFormat1IsStillRead(t *testing.T) {
	paths, err := filepath.Glob("testdata/format1/*.jsonl")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		lines := bytes.Split(bytes.TrimSpace(text), []byte("\n"))
		require.NoError(t, Read(bytes.NewReader(text), func(entry Entry) error {
			var again bytes.Buffer
			require.NoError(t, Write(&again, entry))
			var was, is line[any]
			require.NoError(t, json.Unmarshal(lines[0], &was))
			require.NoError(t, json.Unmarshal(again.Bytes(), &is))
			assert.Equal(t, was.At, is.At)
			assertHolds(t, is.Data, was.Data, path+": "+was.Kind)
			lines = lines[1:]
			return nil
		}), path)
		assert.Empty(t, lines, path)
	}
}

// assertHolds allows for the fields that have been added since.
func assertHolds(t *testing.T, is, was any, where string) {
	switch was := was.(type) {
	case map[string]any:
		require.IsType(t, was, is, where)
		for name, value := range was {
			assertHolds(t, is.(map[string]any)[name], value, where+"."+name)
		}
	case []any:
		require.Len(t, is, len(was), where)
		for i, value := range was {
			assertHolds(t, is.([]any)[i], value, where)
		}
	default:
		assert.Equal(t, was, is, where)
	}
}

func FuzzRead(f *testing.F) {
	const first = `{"formatVersion":1,"at":0,"kind":"run","data":{}}` + "\n"
	f.Add(first + `{"at":5,"kind":"line","data":{"generator":"g","line":{"n":1}}}` + "\n" + `{"at":6,"kind":"end","data":{}}`)
	f.Add(first + `{"at":-5,"kind":"line","data":null}`)
	f.Add("\xef\xbb\xbf" + first + `{"at":5,"ki`)
	f.Fuzz(func(t *testing.T, text string) {
		entries := 0
		_ = Read(strings.NewReader(text), func(entry Entry) error {
			_, isRun := entry.Event.(*Run)
			require.Equal(t, entries == 0, isRun)
			require.GreaterOrEqual(t, int64(entry.At), int64(0))
			entries++
			return nil
		})
	})
}
