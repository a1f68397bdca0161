//go:build !linux

package loop

import "net"

func newPoller() (poller, error) { return newPortablePoller(), nil }

// ReadPacket is conn.Read.
func ReadPacket(conn *net.UDPConn, packet []byte) (int, error) { return conn.Read(packet) }

// WritePacket is conn.Write.
func WritePacket(conn *net.UDPConn, packet []byte) (int, error) { return conn.Write(packet) }
