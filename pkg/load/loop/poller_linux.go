package loop

import (
	"errors"
	"fmt"
	"net"
	"os"
	"runtime"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	// yieldEvery is how long a loop that always finds work may keep other goroutines waiting.
	yieldEvery = 2 * time.Millisecond
)

// epoller keeps its sockets in an epoll set of its own, and sleeps by waiting for that set in the
// runtime's poller. Calls that cannot block are raw, and the timer is a timerfd: an ordinary system
// call or a Go timer also wakes the runtime's monitor thread, which costs more than the call.
type epoller struct {
	set, timer, waker int
	file              *os.File
	parker            syscall.RawConn
	// poll is p.pollOnce, bound once.
	poll func(uintptr) bool

	ports  map[int32]*epollPort
	events []unix.EpollEvent
	ready  int
	buffer []byte
	// bulk is set if the latest wait met a transfer that is bound by buffers, which a pause would slow.
	bulk bool

	// timeout is that of the wait under way, until the timer has been set for it.
	timeout time.Duration
	// alarm is when the timer goes off, and yielded when other goroutines last had a turn.
	alarm, yielded time.Time
}

func newPoller() (poller, error) {
	p := &epoller{ports: map[int32]*epollPort{}, buffer: make([]byte, readSize)}
	p.poll = p.pollOnce
	var errSet, errTimer, errWaker, errParker error
	p.set, errSet = unix.EpollCreate1(unix.EPOLL_CLOEXEC)
	p.timer, errTimer = unix.TimerfdCreate(unix.CLOCK_MONOTONIC, unix.TFD_CLOEXEC|unix.TFD_NONBLOCK)
	p.waker, errWaker = unix.Eventfd(0, unix.EFD_CLOEXEC|unix.EFD_NONBLOCK)
	err := errors.Join(errSet, errTimer, errWaker)
	if err == nil {
		// Edge triggering saves reading the timer and the waker.
		err = errors.Join(unix.SetNonblock(p.set, true),
			p.watch(unix.EPOLL_CTL_ADD, p.timer, unix.EPOLLIN|unix.EPOLLET),
			p.watch(unix.EPOLL_CTL_ADD, p.waker, unix.EPOLLIN|unix.EPOLLET))
	}
	p.file = os.NewFile(uintptr(p.set), "epoll")
	p.parker, errParker = p.file.SyscallConn()
	if err = errors.Join(err, errParker); err != nil {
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

func (p *epoller) watch(operation, fd int, events uint32) error {
	return unix.EpollCtl(p.set, operation, fd, &unix.EpollEvent{Events: events, Fd: int32(fd)})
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
	if err := p.watch(unix.EPOLL_CTL_ADD, fd, readEvents); err != nil {
		_ = unix.Close(fd)
		return nil, err
	}
	port := &epollPort{poller: p, fd: fd, socket: socket}
	p.ports[int32(fd)] = port
	return port, nil
}

func (p *epoller) wait(timeout time.Duration) {
	if time.Since(p.yielded) > yieldEvery {
		// The ordinary call wakes the monitor, which polls the network for the other goroutines.
		_, _ = unix.Poll(nil, 0)
		runtime.Gosched()
		p.yielded = time.Now()
	}
	// With room for every socket, the timer and the waker, one call leaves nothing unseen.
	if room := len(p.ports) + 2; len(p.events) < room {
		p.events = make([]unix.EpollEvent, 2*room)
	}
	p.timeout, p.bulk = timeout, false
	if timeout <= 0 {
		p.pollOnce(0)
	} else {
		_ = p.parker.Read(p.poll) // This fails only once the file is closed.
	}
	for _, event := range p.events[:p.ready] {
		if port := p.ports[event.Fd]; port != nil {
			port.handle(event.Events)
		}
	}
}

// pollOnce collects events, and reports whether there are any. If not, the goroutine is parked.
func (p *epoller) pollOnce(uintptr) bool {
	n, _, errno := unix.RawSyscall6(unix.SYS_EPOLL_PWAIT, uintptr(p.set), uintptr(unsafe.Pointer(&p.events[0])), uintptr(len(p.events)), 0, 0, 0)
	p.ready = 0
	if errno == 0 {
		p.ready = int(n)
	}
	if p.ready > 0 || errno != 0 {
		return true
	}
	if p.timeout > 0 {
		p.yielded = time.Now()
		p.setAlarm(p.yielded, p.timeout)
		p.timeout = 0
	}
	return false
}

func (p *epoller) setAlarm(now time.Time, timeout time.Duration) {
	// Setting the timer is dear in a virtual machine, so an alarm that comes no later is kept.
	const slack = 20 * time.Microsecond
	if left := p.alarm.Sub(now); left > slack && left < timeout+slack {
		return
	}
	p.alarm = now.Add(timeout)
	setting := unix.ItimerSpec{Value: unix.NsecToTimespec(int64(timeout))}
	_, _, _ = unix.RawSyscall6(unix.SYS_TIMERFD_SETTIME, uintptr(p.timer), 0, uintptr(unsafe.Pointer(&setting)), 0, 0, 0)
}

func (p *epoller) pause(length time.Duration) {
	if p.bulk {
		return
	}
	span := unix.NsecToTimespec(int64(length))
	_, _, _ = unix.RawSyscall(unix.SYS_NANOSLEEP, uintptr(unsafe.Pointer(&span)), 0, 0)
}

func (p *epoller) wake() {
	one := uint64(1)
	_, _, _ = unix.RawSyscall(unix.SYS_WRITE, uintptr(p.waker), uintptr(unsafe.Pointer(&one)), unsafe.Sizeof(one))
}

func (p *epoller) close() {
	_ = p.file.Close()
	_ = unix.Close(p.timer)
	_ = unix.Close(p.waker)
}
