package agent

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestALogRepeatsWhatItStillHas(t *testing.T) {
	var lines []Line
	log := NewLog(time.Now(), func(line Line) { lines = append(lines, line) })
	for i := range keptLines + 50 {
		log.print(Line{Command: i})
	}
	first := lines
	for from, want := range map[int64][]Line{1: first[50:], keptLines + 49: first[keptLines+48:], keptLines + 51: nil} {
		lines = nil
		log.repeat(from)
		assert.Equal(t, want, lines)
	}
}
