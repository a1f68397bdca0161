package loop

import (
	"errors"
	"fmt"
	"net"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	// yieldEvery is how long a loop that always finds work may keep other goroutines waiting.
	// While they have nothing urgent, it only has to yield before the runtime makes it.
	yieldEvery  = 2 * time.Millisecond
	yieldIfCalm = 9 * time.Millisecond
)

// epoller keeps its sockets in an epoll set of its own. Calls that cannot block are raw: an ordinary
// system call also wakes the runtime's monitor thread, which costs more than the call.
type epoller struct {
	set, waker int
	parker     *parker
	// poll is p.pollOnce, bound once.
	poll func(uintptr) bool
	// timeout is that of the wait under way, until the parker has been told.
	timeout time.Duration

	ports  map[int32]*epollPort
	events []unix.EpollEvent
	reader reader
	volume volume
}

func newPoller() (poller, error) {
	p := &epoller{ports: map[int32]*epollPort{}}
	p.poll = p.pollOnce
	p.reader.buffer = make([]byte, readSize)
	var errSet, errWaker, errParker error
	p.set, errSet = unix.EpollCreate1(unix.EPOLL_CLOEXEC)
	p.waker, errWaker = unix.Eventfd(0, unix.EFD_CLOEXEC|unix.EFD_NONBLOCK)
	p.parker, errParker = newParker(p.set)
	err := errors.Join(errSet, errWaker, errParker)
	if err == nil {
		// Edge triggering saves reading the waker.
		err = watch(p.set, unix.EPOLL_CTL_ADD, p.waker, unix.EPOLLIN|unix.EPOLLET)
	}
	if err != nil {
		p.close()
		return nil, fmt.Errorf("set up epoll: %w", err)
	}
	growDescriptorTable(p.waker)
	return p, nil
}

// growDescriptorTable has the kernel do now what it would otherwise do at every doubling of the
// number of connections, stopping the loop for tens of milliseconds just as the server gets slow.
func growDescriptorTable(fd int) {
	const enough = 1 << 15
	var limit unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_NOFILE, &limit) != nil {
		return
	}
	if high, err := unix.FcntlInt(uintptr(fd), unix.F_DUPFD_CLOEXEC, int(min(limit.Cur, enough))-1); err == nil {
		_ = unix.Close(high)
	}
}

func watch(set, operation, fd int, events uint32) error {
	event := unix.EpollEvent{Events: events, Fd: int32(fd)}
	if _, _, errno := unix.RawSyscall6(unix.SYS_EPOLL_CTL, uintptr(set), uintptr(operation), uintptr(fd), uintptr(unsafe.Pointer(&event)), 0, 0); errno != 0 {
		return errno
	}
	return nil
}

// adopt moves conn to a descriptor that the runtime's poller does not watch.
func (p *epoller) adopt(conn *net.TCPConn, socket *Socket) (port, error) {
	defer conn.Close()
	raw, err := conn.SyscallConn()
	if err != nil {
		return nil, err
	}
	var fd int
	var errDup error
	err = raw.Control(func(original uintptr) { fd, errDup = unix.FcntlInt(original, unix.F_DUPFD_CLOEXEC, 0) })
	if err = errors.Join(err, errDup); err != nil {
		return nil, err
	}
	if err := watch(p.set, unix.EPOLL_CTL_ADD, fd, readEvents); err != nil {
		_ = unix.Close(fd)
		return nil, err
	}
	port := &epollPort{poller: p, fd: fd, socket: socket, events: readEvents}
	p.ports[int32(fd)] = port
	if p.reader.stamping {
		stampArrivals(fd)
	}
	return port, nil
}

func (p *epoller) wait(timeout time.Duration) {
	p.parker.yieldAfter(yieldEvery)
	if p.timeout = timeout; timeout > 0 {
		p.parker.until(p.poll)
	} else {
		p.collect(0)
	}
	p.deliver()
}

// pollOnce reports whether there are events. If not, the goroutine is parked.
func (p *epoller) pollOnce(uintptr) bool {
	if p.collect(0) {
		return true
	}
	if p.timeout > 0 {
		p.parker.prepare(p.timeout)
		p.timeout = 0
	}
	return false
}

func (p *epoller) expect() {
	p.parker.yieldAfter(yieldIfCalm)
	p.parker.ring(false)
	p.collect(1)
	p.deliver()
}

func (p *epoller) doze(length time.Duration) {
	began := time.Now()
	if length <= 0 || p.volume.bulky(began) {
		p.wait(length)
		return
	}
	if !p.reader.stamping {
		p.reader.stamping = true
		for _, port := range p.ports {
			stampArrivals(port.fd)
		}
	}
	p.parker.yieldAfter(yieldIfCalm)
	p.parker.sleep(length - time.Since(began))
	p.reader.dozed = began
	p.collect(0)
	p.deliver()
	p.reader.dozed, p.reader.waited = time.Time{}, 0
}

func (p *epoller) waited() time.Duration { return p.reader.waited }

func (p *epoller) pause(length time.Duration) {
	if !p.volume.saturated {
		p.parker.sleep(length)
	}
}

// collect blocks for up to that many milliseconds, and reports false if they passed with no event.
func (p *epoller) collect(milliseconds uintptr) bool {
	// With room for every socket, the timer and the waker, one call leaves nothing unseen.
	if room := len(p.ports) + 2; cap(p.events) < room {
		p.events = make([]unix.EpollEvent, 2*room)
	}
	n, _, errno := syscall.RawSyscall6(unix.SYS_EPOLL_PWAIT, uintptr(p.set), uintptr(unsafe.Pointer(unsafe.SliceData(p.events))), uintptr(cap(p.events)), milliseconds, 0, 0)
	if errno != 0 {
		n = 0
	}
	p.events = p.events[:n]
	return n > 0 || errno != 0
}

func (p *epoller) deliver() {
	p.volume.nextTurn()
	for _, event := range p.events {
		if port := p.ports[event.Fd]; port != nil {
			port.handle(event.Events)
		}
	}
}

func (p *epoller) wake() {
	one := uint64(1)
	_, _, _ = unix.RawSyscall(unix.SYS_WRITE, uintptr(p.waker), uintptr(unsafe.Pointer(&one)), unsafe.Sizeof(one))
}

func (p *epoller) close() {
	p.parker.close()
	_ = unix.Close(p.set)
	_ = unix.Close(p.waker)
}
