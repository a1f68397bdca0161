// Package loop serves many sockets from one goroutine. That spares the locks, the stacks and most
// of the wake-ups that a goroutine for each connection costs.
package loop

import (
	"net"
	"sync"
	"time"
)

// readSize is the most that one socket may deliver before the others have their turn.
const readSize = 128 << 10

// poller is the operating system's part of a Loop.
type poller interface {
	// adopt takes conn over, and tells socket of what happens to it.
	adopt(conn *net.TCPConn, socket *Socket) (port, error)
	// wait delivers what is ready, after waiting up to timeout for anything to be.
	wait(timeout time.Duration)
	// pause sleeps, and nothing that arrives ends it.
	pause(length time.Duration)
	// expect is a wait of up to a millisecond that need not let other goroutines run.
	expect()
	// doze is a wait that ends only when its time is up, where that is cheaper and holds nothing back.
	doze(length time.Duration)
	// waited is how long the data that is being delivered lay unread because of a doze.
	waited() time.Duration
	// wake ends a wait. Any goroutine may call it.
	wake()
	close()
}

// port is a connection that a poller has adopted. No method blocks.
type port interface {
	// write returns how much of data it took. If that is not all, Socket.drained follows.
	// A failure takes everything: the reading side reports it, after any reply that came first.
	write(data []byte) int
	// unacknowledged is how many written bytes the peer is known not to have received.
	unacknowledged() int
	close(reset bool)
}

// Loop runs the handlers of its sockets. Only Post may be called from another goroutine.
type Loop struct {
	poller poller
	// wanting are the sockets whose handlers have something to write.
	wanting   []*Socket
	plaintext []byte

	mutex   sync.Mutex
	mailbox []func()
	closed  bool
}

// New returns a loop on the fastest poller that this system has.
func New() (*Loop, error) {
	poller, err := newPoller()
	if err != nil {
		return nil, err
	}
	return &Loop{poller: poller}, nil
}

// NewPortable returns the loop that New returns on systems other than Linux.
func NewPortable() *Loop { return &Loop{poller: newPortablePoller()} }

// Post has the loop run task, and reports false if the loop is closed.
func (l *Loop) Post(task func()) bool {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.closed {
		return false
	}
	l.mailbox = append(l.mailbox, task)
	if len(l.mailbox) == 1 {
		l.poller.wake()
	}
	return true
}

// Flush lets each handler that called WantWrite write.
func (l *Loop) Flush() {
	for i := 0; i < len(l.wanting); i++ {
		socket := l.wanting[i]
		l.wanting[i] = nil
		socket.wanting = false
		if !socket.closed {
			socket.handler.Writable()
		}
	}
	l.wanting = l.wanting[:0]
}

// Wait runs the handlers and tasks that are ready, after waiting up to timeout for there to be any.
func (l *Loop) Wait(timeout time.Duration) {
	l.poller.wait(timeout)
	l.runTasks()
}

// Expect is a cheaper Wait of a millisecond, for when no other goroutine has urgent work.
func (l *Loop) Expect() {
	l.poller.expect()
	l.runTasks()
}

// Doze is Expect for up to a millisecond, but what arrives need not end it. That saves a wake-up,
// which costs more than many requests do.
func (l *Loop) Doze(length time.Duration) {
	l.poller.doze(length)
	l.runTasks()
}

// Waited tells a handler how long the data that it is being given lay unread because of a Doze.
func (l *Loop) Waited() time.Duration { return l.poller.waited() }

// Pause sleeps for a fraction of a millisecond, so that the next Wait finds more to do at once.
// It does not if large bodies are on the move.
func (l *Loop) Pause(length time.Duration) { l.poller.pause(length) }

// Close runs the tasks that are left and frees the loop. Sockets are their owners' to close.
func (l *Loop) Close() {
	l.mutex.Lock()
	l.closed = true
	l.mutex.Unlock()
	l.runTasks()
	l.poller.close()
}

func (l *Loop) runTasks() {
	l.mutex.Lock()
	tasks := l.mailbox
	l.mailbox = nil
	l.mutex.Unlock()
	for _, task := range tasks {
		task()
	}
}
