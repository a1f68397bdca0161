package wire

import (
	"errors"
	"strings"
	"syscall"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
)

// Winsock has numbers of its own, which package syscall does not map to the POSIX names.
const (
	wsaTooManyFiles syscall.Errno = 10024
	wsaAddressInUse syscall.Errno = 10048
	wsaConnAborted  syscall.Errno = 10053
	wsaConnReset    syscall.Errno = 10054
	wsaNoBuffers    syscall.Errno = 10055
	wsaConnRefused  syscall.Errno = 10061
)

// classifyErrno tells the target's failures from the generator's, if err comes from the system.
func classifyErrno(err error) (load.FailureClass, load.LimitCause) {
	var errno syscall.Errno
	if !errors.As(err, &errno) {
		// The resolver keeps only the text of the error that stopped it.
		if strings.HasSuffix(err.Error(), syscall.EMFILE.Error()) {
			return "", load.LimitFiles
		}
		return "", ""
	}
	switch errno {
	case syscall.ECONNREFUSED, wsaConnRefused:
		return load.Refused, ""
	case syscall.ECONNRESET, syscall.ECONNABORTED, syscall.EPIPE, wsaConnReset, wsaConnAborted:
		return load.Reset, ""
	case syscall.EHOSTUNREACH, syscall.ENETUNREACH:
		return load.Unreachable, ""
	case syscall.EADDRNOTAVAIL, syscall.EADDRINUSE, wsaAddressInUse, wsaNoBuffers:
		return "", load.LimitPorts
	case syscall.EMFILE, syscall.ENFILE, wsaTooManyFiles:
		return "", load.LimitFiles
	case syscall.ENOMEM, syscall.ENOBUFS, syscall.ENOSPC:
		return "", load.LimitMemory
	}
	return "", ""
}
