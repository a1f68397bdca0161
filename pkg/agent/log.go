package agent

import (
	"sync"
	"time"
)

// keptLines is how many lines a log can repeat: ten minutes' worth, at one a second.
const keptLines = 600

// Log numbers and times a generator's lines.
type Log struct {
	lock    sync.Mutex
	started time.Time
	count   int64
	deliver func(Line)
	kept    [keptLines]Line
}

// NewLog returns a log whose clock starts at zero.
func NewLog(zero time.Time, deliver func(Line)) *Log { return &Log{started: zero, deliver: deliver} }

func (l *Log) print(line Line) {
	l.lock.Lock()
	defer l.lock.Unlock()
	l.count++
	line.Number, line.At = l.count, time.Since(l.started)
	l.kept[l.count%keptLines] = line
	l.deliver(line)
}

// beat shows that the generator lives, with a line that has no number and is not recorded.
func (l *Log) beat() {
	l.lock.Lock()
	defer l.lock.Unlock()
	l.deliver(Line{})
}

// repeat delivers again what it still has of the lines from a number on.
func (l *Log) repeat(from int64) {
	l.lock.Lock()
	defer l.lock.Unlock()
	for number := max(1, from, l.count-keptLines+1); number <= l.count; number++ {
		l.deliver(l.kept[number%keptLines])
	}
}
