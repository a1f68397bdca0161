package agent

import (
	"sync"
	"time"
)

// Log numbers and times a generator's lines.
type Log struct {
	lock    sync.Mutex
	started time.Time
	count   int64
	deliver func(Line)
}

// NewLog returns a log whose clock starts at zero.
func NewLog(zero time.Time, deliver func(Line)) *Log { return &Log{started: zero, deliver: deliver} }

func (l *Log) print(line Line) {
	l.lock.Lock()
	defer l.lock.Unlock()
	l.count++
	line.Number, line.At = l.count, time.Since(l.started)
	l.deliver(line)
}
