package agent

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
)

// served drives Serve as the plugin and the kubelet do.
type served struct {
	t     *testing.T
	file  string
	lines *json.Decoder
	last  int64
	ended chan error
}

func serve(ctx context.Context, t *testing.T) *served {
	reader, writer := io.Pipe()
	s := &served{t: t, file: filepath.Join(t.TempDir(), "command"), lines: json.NewDecoder(reader), ended: make(chan error, 1)}
	go func() { s.ended <- Serve(ctx, s.file, writer) }()
	t.Cleanup(func() { _ = reader.Close() })
	return s
}

func (s *served) until(wanted func(Line) bool) Line {
	for {
		var line Line
		require.NoError(s.t, s.lines.Decode(&line))
		s.last++
		require.Equal(s.t, s.last, line.Number)
		if wanted(line) {
			return line
		}
	}
}

func (s *served) send(command Command) {
	text, err := json.Marshal(command)
	require.NoError(s.t, err)
	require.NoError(s.t, os.WriteFile(s.file+".new", text, 0o600))
	require.NoError(s.t, os.Rename(s.file+".new", s.file))
}

func (s *served) seal(url string) []byte {
	hello := s.until(func(line Line) bool { return line.Hello != nil }).Hello
	sealed, err := Seal(load.Spec{URL: url, Protocol: load.HTTP1}, hello.PublicKey)
	require.NoError(s.t, err)
	assert.NotContains(s.t, string(sealed), url)
	return sealed
}

func TestAnAgentIsRetunedAndStopped(t *testing.T) {
	t.Parallel()
	var seen atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { seen.Add(1) }))
	defer server.Close()
	s := serve(t.Context(), t)
	sealed := s.seal(server.URL)
	shape := &load.Shape{Pattern: load.Constant, RPS: 50, Duration: time.Minute}

	s.send(Command{Number: 1, SpecPart: sealed[:10], MoreParts: true})
	s.until(func(line Line) bool { return line.Command == 1 })
	s.send(Command{Number: 2, SpecPart: sealed[10:], Trial: true, Shape: shape})
	sent := int64(1)
	for _, next := range []struct {
		command Command
		ending  Ending
	}{{Command{Number: 3, Shape: shape}, Replaced}, {Command{Number: 4, Stop: true}, Stopped}} {
		totals := s.until(func(line Line) bool { return line.Interval != nil }).Interval.Totals
		s.send(next.command)
		end := s.until(func(line Line) bool {
			if line.Interval != nil {
				totals = line.Interval.Totals
			}
			return line.Ended != ""
		})
		assert.Equal(t, next.ending, end.Ended)
		sent += totals.Succeeded
	}
	require.NoError(t, <-s.ended)
	assert.Equal(t, seen.Load(), sent)
}

func TestAnAgentEndsWithItsLoadOrItsPod(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	for want, duration := range map[Ending]time.Duration{Completed: 100 * time.Millisecond, Terminated: time.Minute} {
		ctx, terminate := context.WithCancel(t.Context())
		s := serve(ctx, t)
		s.send(Command{Number: 1, SpecPart: s.seal(server.URL), Shape: &load.Shape{Pattern: load.Constant, RPS: 10, Duration: duration}})
		if s.until(func(line Line) bool { return line.Started }); want == Terminated {
			terminate()
		}
		assert.Equal(t, want, s.until(func(line Line) bool { return line.Ended != "" }).Ended)
		assert.NoError(t, <-s.ended)
		terminate()
	}
}

func TestTheBreaker(t *testing.T) {
	for name, c := range map[string]struct {
		failing func(second int) int64
		tripsAt int
	}{
		"all fail":       {func(int) int64 { return 100 }, 10},
		"one in ten":     {func(int) int64 { return 10 }, 10},
		"just under":     {func(int) int64 { return 9 }, 0},
		"a late quarter": {func(second int) int64 { return int64(min(1, second/31)) * 25 }, 34},
	} {
		b, trippedAt := newBreaker(), 0
		var totals load.Counts
		for second := 1; second <= 60 && trippedAt == 0; second++ {
			totals = totals.Plus(load.Counts{Failed: c.failing(second), Succeeded: 100 - c.failing(second)})
			if b.trips(load.Interval{End: time.Duration(second) * time.Second, Totals: totals}) {
				trippedAt = second
			}
		}
		assert.Equal(t, c.tripsAt, trippedAt, name)
	}
}
