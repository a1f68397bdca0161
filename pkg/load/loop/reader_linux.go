package loop

import (
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// reader reads sockets into one buffer. After a doze, it also learns from the kernel when the data came.
type reader struct {
	buffer []byte
	// stamping is set once sockets are asked to note the time of each packet.
	stamping bool
	// dozed is when the doze began whose arrivals are being read, or zero.
	dozed time.Time
	// waited is how long the latest read's last packet had been there.
	waited time.Duration
}

// stampArrivals may fail, as in a sandbox's own network stack. Data then counts as come when it is read.
func stampArrivals(fd int) { _ = unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_TIMESTAMPNS, 1) }

func (r *reader) read(fd int, into []byte, flags uintptr) (int, unix.Errno) {
	if r.dozed.IsZero() {
		return transfer(unix.SYS_RECVFROM, fd, into, flags)
	}
	var control struct {
		unix.Cmsghdr
		stamp unix.Timespec
	}
	vector := unix.Iovec{Base: &into[0]}
	vector.SetLen(len(into))
	message := unix.Msghdr{Iov: &vector, Iovlen: 1, Control: (*byte)(unsafe.Pointer(&control))}
	message.SetControllen(int(unsafe.Sizeof(control)))
	n, _, errno := unix.RawSyscall(unix.SYS_RECVMSG, uintptr(fd), uintptr(unsafe.Pointer(&message)), flags)
	r.waited = 0
	if errno != 0 {
		return 0, errno
	}
	if control.Level == unix.SOL_SOCKET && control.Type == unix.SCM_TIMESTAMPNS {
		// The stamp is from the wall clock, which may be set, and a packet may have waited for a lost
		// one before it. So no more than the doze itself is taken off a latency.
		now := time.Now()
		r.waited = max(0, min(time.Duration(now.UnixNano()-control.stamp.Nano()), now.Sub(r.dozed)))
	}
	return int(n), 0
}
