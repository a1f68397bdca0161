//go:build unix

package cmd

import (
	"os"

	"golang.org/x/sys/unix"
)

func hungUp(file *os.File) bool {
	// macOS reports nothing unless some event is asked for.
	polled := []unix.PollFd{{Fd: int32(file.Fd()), Events: unix.POLLOUT}}
	_, err := unix.Poll(polled, 0)
	return err == nil && polled[0].Revents&(unix.POLLERR|unix.POLLHUP) != 0
}
