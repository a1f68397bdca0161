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
	for total := 0; !p.socket.closed; {
		if total >= readSize && !closing {
			// The others have their turn, and the rest is reported again.
			p.await(p.events)
			return
		}
		n, filled := p.read()
		total += n
		p.poller.volume.add(total, total >= readSize)
		// Only a read that gets less than it asks for shows that nothing is left.
		if n == 0 || !filled && !closing {
			return
		}
	}
}

// read delivers what one call gets, and reports whether that was all that it asked for.
func (p *epollPort) read() (n int, filled bool) {
	buffer, flags := p.poller.reader.buffer, uintptr(0)
	appetite := p.socket.wants()
	if appetite.Size > 0 {
		buffer = buffer[:min(appetite.Size, readSize)]
	}
	if appetite.Blind {
		flags = unix.MSG_TRUNC // On TCP, this drops the bytes in the kernel.
	}
	n, errno := p.poller.reader.read(p.fd, buffer, flags)
	switch {
	case errno == unix.EAGAIN:
	case errno != 0:
		p.socket.ended(os.NewSyscallError("read", errno))
	case n == 0:
		p.socket.ended(io.EOF)
	default:
		p.socket.arrived(buffer[:n])
	}
	return n, n == len(buffer)
}

func (p *epollPort) write(data []byte) int {
	n, errno := transfer(unix.SYS_SENDTO, p.fd, data, unix.MSG_NOSIGNAL)
	if errno != 0 && errno != unix.EAGAIN {
		return len(data)
	}
	p.poller.volume.add(len(data), len(data) >= WriteSize/2)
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
