package loop

import (
	"net"
	"os"

	"golang.org/x/sys/unix"
)

// ReadPacket is conn.Read, at less cost: it does not wake the runtime's monitor thread.
func ReadPacket(conn *net.UDPConn, packet []byte) (int, error) {
	return transferPacket(conn, unix.SYS_RECVFROM, packet)
}

// WritePacket is to conn.Write what ReadPacket is to conn.Read.
func WritePacket(conn *net.UDPConn, packet []byte) (int, error) {
	return transferPacket(conn, unix.SYS_SENDTO, packet)
}

func transferPacket(conn *net.UDPConn, call uintptr, packet []byte) (n int, err error) {
	raw, err := conn.SyscallConn()
	if err != nil {
		return 0, err
	}
	var errno unix.Errno
	try := func(fd uintptr) bool {
		n, errno = transfer(call, int(fd), packet, 0)
		return errno != unix.EAGAIN
	}
	if call == unix.SYS_RECVFROM {
		err = raw.Read(try)
	} else {
		err = raw.Write(try)
	}
	if err == nil && errno != 0 {
		err = os.NewSyscallError("udp", errno)
	}
	return n, err
}
