package main

import (
	"fmt"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
)

// confirmNoDelay asks the kernel whether a process has TCP_NODELAY on each of its connections across
// the link, and fails unless there are at least want of them. Without it, WebSocket would be a straw man.
func confirmNoDelay(pid, want int) error {
	process, err := unix.PidfdOpen(pid, 0)
	if err != nil {
		return fmt.Errorf("looking at the sockets of process %d needs Linux 5.6: %w", pid, err)
	}
	defer func() { _ = unix.Close(process) }()
	proc, err := procfs.NewProc(pid)
	if err != nil {
		return err
	}
	numbers, err := proc.FileDescriptors()
	if err != nil {
		return err
	}
	found := 0
	for _, number := range numbers {
		fd, err := unix.PidfdGetfd(process, int(number), 0)
		if err != nil {
			continue // It has closed since.
		}
		noDelay, notTCP := unix.GetsockoptInt(fd, unix.IPPROTO_TCP, unix.TCP_NODELAY)
		peer, _ := unix.Getpeername(fd)
		_ = unix.Close(fd)
		if remote, ok := peer.(*unix.SockaddrInet4); notTCP != nil || !ok || remote.Addr[0] == 127 {
			continue
		}
		if noDelay == 0 {
			return fmt.Errorf("a socket of process %d lacks TCP_NODELAY", pid)
		}
		found++
	}
	if found < want {
		return fmt.Errorf("TCP_NODELAY could be confirmed on only %d of the %d sockets of process %d", found, want, pid)
	}
	return nil
}
