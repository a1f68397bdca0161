package loop

import (
	"errors"
	"os"
	"runtime"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// parker puts the loop's goroutine to sleep in the runtime's poller until an epoll set has events.
// Its timer is a timerfd in that set: a Go timer also wakes the runtime's monitor thread.
type parker struct {
	set, timer int
	// bell is an epoll set that holds only set, and is what the runtime watches. It is muted while the
	// goroutine sleeps in another way, or each packet would wake an idle thread for nothing.
	bell    int
	ringing bool
	file    *os.File
	raw     syscall.RawConn

	// alarm is when the timer goes off, and yielded when other goroutines last had a turn.
	alarm, yielded time.Time
	parked         bool
}

func newParker(set int) (*parker, error) {
	p := &parker{set: set}
	var errBell, errTimer, errRaw error
	p.bell, errBell = unix.EpollCreate1(unix.EPOLL_CLOEXEC)
	p.timer, errTimer = unix.TimerfdCreate(unix.CLOCK_MONOTONIC, unix.TFD_CLOEXEC|unix.TFD_NONBLOCK)
	err := errors.Join(errBell, errTimer)
	if err == nil {
		// Edge triggering saves reading the timer.
		err = errors.Join(unix.SetNonblock(p.bell, true),
			watch(p.bell, unix.EPOLL_CTL_ADD, set, 0),
			watch(set, unix.EPOLL_CTL_ADD, p.timer, unix.EPOLLIN|unix.EPOLLET))
	}
	p.file = os.NewFile(uintptr(p.bell), "epoll")
	p.raw, errRaw = p.file.SyscallConn()
	return p, errors.Join(err, errRaw)
}

// until parks the goroutine for as long as found reports false, which must call prepare first.
func (p *parker) until(found func(uintptr) bool) {
	_ = p.raw.Read(found) // This fails only once the file is closed.
	if p.parked {
		p.parked, p.yielded = false, time.Now()
	}
}

func (p *parker) prepare(timeout time.Duration) {
	p.ring(true)
	p.parked = true
	now := time.Now()
	// Setting the timer is dear in a virtual machine, so an alarm that comes no later is kept.
	const slack = 20 * time.Microsecond
	if left := p.alarm.Sub(now); left > slack && left < timeout+slack {
		return
	}
	p.alarm = now.Add(timeout)
	setting := unix.ItimerSpec{Value: unix.NsecToTimespec(int64(timeout))}
	_, _, _ = unix.RawSyscall6(unix.SYS_TIMERFD_SETTIME, uintptr(p.timer), 0, uintptr(unsafe.Pointer(&setting)), 0, 0, 0)
}

// sleep holds on to the thread and its processor, and nothing that arrives ends it.
func (p *parker) sleep(length time.Duration) {
	p.ring(false)
	span := unix.NsecToTimespec(int64(length))
	_, _, _ = unix.RawSyscall(unix.SYS_NANOSLEEP, uintptr(unsafe.Pointer(&span)), 0, 0)
}

// yieldAfter gives other goroutines a turn if they have had none for that long.
func (p *parker) yieldAfter(patience time.Duration) {
	if time.Since(p.yielded) > patience {
		// The ordinary call wakes the monitor, which polls the network for the other goroutines.
		_, _ = unix.Poll(nil, 0)
		runtime.Gosched()
		p.yielded = time.Now()
	}
}

func (p *parker) ring(on bool) {
	if on == p.ringing {
		return
	}
	var events uint32
	if p.ringing = on; on {
		events = unix.EPOLLIN
	}
	_ = watch(p.bell, unix.EPOLL_CTL_MOD, p.set, events) // This allocates nothing, so it cannot fail.
}

func (p *parker) close() {
	_ = p.file.Close()
	_ = unix.Close(p.timer)
}
