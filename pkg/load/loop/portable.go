package loop

import (
	"net"
	"time"
)

const (
	portableReadSize = 8 << 10
	portableEvents   = 1024
	// closeGrace is how long a closing connection may take over its last write.
	closeGrace = time.Second
)

// portablePoller does the blocking in goroutines, which queue their results for the loop.
type portablePoller struct {
	events chan func()
	woken  chan struct{}
	closed chan struct{}
	timer  *time.Timer
}

func newPortablePoller() *portablePoller {
	return &portablePoller{
		events: make(chan func(), portableEvents),
		woken:  make(chan struct{}, 1),
		closed: make(chan struct{}),
		timer:  time.NewTimer(0),
	}
}

func (p *portablePoller) adopt(conn *net.TCPConn, socket *Socket) (port, error) {
	port := &portablePort{poller: p, conn: conn, socket: socket}
	go port.read()
	return port, nil
}

func (p *portablePoller) wait(timeout time.Duration) {
	p.timer.Reset(timeout)
	select {
	case event := <-p.events:
		event()
	case <-p.woken:
	case <-p.timer.C:
	}
	for range len(p.events) {
		(<-p.events)()
	}
}

// pause does nothing, as a sleep this short cannot be relied on to end in time everywhere.
func (p *portablePoller) pause(time.Duration) {}

func (p *portablePoller) expect() { p.wait(time.Millisecond) }

func (p *portablePoller) doze(length time.Duration) { p.wait(length) }

func (p *portablePoller) waited() time.Duration { return 0 }

func (p *portablePoller) wake() {
	select {
	case p.woken <- struct{}{}:
	default:
	}
}

func (p *portablePoller) close() { close(p.closed) }

func (p *portablePoller) queue(event func()) {
	select {
	case p.events <- event:
	case <-p.closed:
	}
}

type portablePort struct {
	poller *portablePoller
	conn   *net.TCPConn
	socket *Socket
	// written is closed when the latest write is over.
	written chan struct{}
	writing bool
}

func (p *portablePort) read() {
	buffer := make([]byte, portableReadSize)
	used := make(chan struct{}, 1)
	for {
		n, err := p.conn.Read(buffer)
		if err != nil {
			p.poller.queue(func() { p.socket.ended(err) })
			return
		}
		p.poller.queue(func() {
			p.socket.arrived(buffer[:n])
			used <- struct{}{}
		})
		select {
		case <-used:
		case <-p.poller.closed:
			return
		}
	}
}

func (p *portablePort) write(data []byte) int {
	if p.writing {
		return 0
	}
	data, written := append([]byte(nil), data...), make(chan struct{})
	p.writing, p.written = true, written
	go func() {
		_, _ = p.conn.Write(data)
		close(written)
		p.poller.queue(func() {
			p.writing = false
			p.socket.drained()
		})
	}()
	return len(data)
}

func (p *portablePort) unacknowledged() int { return 0 }

func (p *portablePort) close(reset bool) {
	if reset {
		_ = p.conn.SetLinger(0)
	}
	if reset || !p.writing {
		_ = p.conn.Close()
		return
	}
	_ = p.conn.SetWriteDeadline(time.Now().Add(closeGrace))
	go func() {
		<-p.written
		_ = p.conn.Close()
	}()
}
