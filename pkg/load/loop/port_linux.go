package loop

import (
	"io"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

const readEvents = unix.EPOLLIN | unix.EPOLLRDHUP

// epollPort is a socket in an epoller.
type epollPort struct {
	poller *epoller
	fd     int
	socket *Socket
}

func (p *epollPort) handle(events uint32) {
	if events&unix.EPOLLOUT != 0 {
		_ = p.poller.watch(unix.EPOLL_CTL_MOD, p.fd, readEvents)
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
	buffer := p.poller.buffer
	n, errno := transfer(unix.SYS_RECVFROM, p.fd, buffer, 0)
	switch {
	case errno == unix.EAGAIN:
	case errno != 0:
		p.socket.ended(os.NewSyscallError("read", errno))
	case n == 0:
		p.socket.ended(io.EOF)
	default:
		p.poller.bulk = p.poller.bulk || n == len(buffer)
		p.socket.arrived(buffer[:n])
	}
	return n > 0
}

func (p *epollPort) write(data []byte) int {
	n, errno := transfer(unix.SYS_SENDTO, p.fd, data, unix.MSG_NOSIGNAL)
	if errno != 0 && errno != unix.EAGAIN {
		return len(data)
	}
	p.poller.bulk = p.poller.bulk || len(data) >= WriteSize/2
	if n < len(data) {
		_ = p.poller.watch(unix.EPOLL_CTL_MOD, p.fd, readEvents|unix.EPOLLOUT)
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
	_ = p.poller.watch(unix.EPOLL_CTL_DEL, p.fd, 0)
	delete(p.poller.ports, int32(p.fd))
	_ = unix.Close(p.fd)
}

// transfer is sendto or recvfrom, which skip the file layer's checks that write and read go through.
func transfer(call uintptr, fd int, data []byte, flags uintptr) (int, unix.Errno) {
	n, _, errno := unix.RawSyscall6(call, uintptr(fd), uintptr(unsafe.Pointer(unsafe.SliceData(data))), uintptr(len(data)), flags, 0, 0)
	if errno != 0 {
		return 0, errno
	}
	return int(n), 0
}
