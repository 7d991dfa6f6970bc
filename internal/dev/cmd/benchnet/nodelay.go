package main

import (
	"errors"
	"fmt"
	"io/fs"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
)

// confirmNoDelay asks the kernel whether some processes have TCP_NODELAY on each of their connections across
// the link, and fails unless there are at least want of them. Without it, WebSocket would be a straw man.
func confirmNoDelay(want int, pids ...int) error {
	found := 0
	for _, pid := range pids {
		sockets, err := countNoDelay(pid)
		if err != nil && !errors.Is(err, unix.ESRCH) && !errors.Is(err, fs.ErrNotExist) { // Unless it has ended since.
			return err
		}
		found += sockets
	}
	if found < want {
		return fmt.Errorf("TCP_NODELAY could be confirmed on only %d of the %d sockets of processes %d", found, want, pids)
	}
	return nil
}

func countNoDelay(pid int) (found int, err error) {
	process, err := unix.PidfdOpen(pid, 0)
	if err != nil {
		return 0, fmt.Errorf("looking at the sockets of process %d needs Linux 5.6: %w", pid, err)
	}
	defer func() { _ = unix.Close(process) }()
	proc, err := procfs.NewProc(pid)
	if err != nil {
		return 0, err
	}
	numbers, err := proc.FileDescriptors()
	if err != nil {
		return 0, err
	}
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
			return 0, fmt.Errorf("a socket of process %d lacks TCP_NODELAY", pid)
		}
		found++
	}
	return found, nil
}
