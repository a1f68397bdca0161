package loop

import (
	"io"
	"os"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Edge triggering spares the kernel a second look at each socket that was ready.
const readEvents = unix.EPOLLIN | unix.EPOLLRDHUP | unix.EPOLLET

// epollPort is a socket in an epoller.
type epollPort struct {
	poller *epoller
	fd     int
	socket *Socket
	// events is what the set reports of it.
	events uint32
}

// await also has the set report again whatever is ready now.
func (p *epollPort) await(events uint32) {
	p.events = events
	_ = watch(p.poller.set, unix.EPOLL_CTL_MOD, p.fd, events) // This allocates nothing, so it cannot fail.
}

func (p *epollPort) handle(events uint32) {
	if events&unix.EPOLLOUT != 0 {
		p.await(readEvents)
		p.socket.drained()
	}
	if events == unix.EPOLLOUT {
		return
	}
	// A close right behind a reply must be seen before the connection is used again.
	closing := events&(unix.EPOLLRDHUP|unix.EPOLLHUP|unix.EPOLLERR) != 0
	for !p.socket.closed && p.read() && closing {
	}
}

// read delivers one buffer, and reports whether there was one.
func (p *epollPort) read() bool {
	n, errno := p.poller.reader.read(p.fd)
	switch {
	case errno == unix.EAGAIN:
	case errno != 0:
		p.socket.ended(os.NewSyscallError("read", errno))
	case n == 0:
		p.socket.ended(io.EOF)
	default:
		if n == readSize {
			// Only a shorter read shows that nothing is left.
			p.await(p.events)
		}
		p.poller.largest = max(p.poller.largest, n)
		p.socket.arrived(p.poller.reader.buffer[:n])
	}
	return n > 0
}

func (p *epollPort) write(data []byte) int {
	n, errno := transfer(unix.SYS_SENDTO, p.fd, data, unix.MSG_NOSIGNAL)
	if errno != 0 && errno != unix.EAGAIN {
		return len(data)
	}
	p.poller.largest = max(p.poller.largest, len(data))
	if n < len(data) {
		p.await(readEvents | unix.EPOLLOUT)
	}
	return n
}

func (p *epollPort) unacknowledged() int {
	count, _ := unix.IoctlGetInt(p.fd, unix.SIOCOUTQ)
	return count
}

func (p *epollPort) close(reset bool) {
	if reset {
		_ = unix.SetsockoptLinger(p.fd, unix.SOL_SOCKET, unix.SO_LINGER, &unix.Linger{Onoff: 1})
	}
	// Closing alone leaves it in the set while a child that is being started holds a copy.
	_ = watch(p.poller.set, unix.EPOLL_CTL_DEL, p.fd, 0)
	delete(p.poller.ports, int32(p.fd))
	_ = unix.Close(p.fd)
}

// transfer is sendto or recvfrom, which skip the file layer's checks that write and read go through.
func transfer(call uintptr, fd int, data []byte, flags uintptr) (int, unix.Errno) {
	n, _, errno := syscall.RawSyscall6(call, uintptr(fd), uintptr(unsafe.Pointer(unsafe.SliceData(data))), uintptr(len(data)), flags, 0, 0)
	if errno != 0 {
		return 0, errno
	}
	return int(n), 0
}
