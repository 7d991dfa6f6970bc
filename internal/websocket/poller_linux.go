package websocket

import (
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/douki/douki/internal/datagram"
)

// A poller is an epoll set that nobody waits on. The zero value has no descriptor yet.
type poller struct {
	fd     int
	open   bool
	events []event
	// watched is set from alarms.watch until the alarm rings.
	watched atomic.Bool
}

type event unix.EpollEvent

func (e event) slot() int32      { return e.Fd }
func (e event) isWritable() bool { return e.Events&unix.EPOLLOUT != 0 }

func (p *poller) add(s *socket) (err error) {
	if !p.open {
		if p.fd, err = unix.EpollCreate1(unix.EPOLL_CLOEXEC); err != nil {
			return err
		}
		p.open = true
	}
	return unix.EpollCtl(p.fd, unix.EPOLL_CTL_ADD, s.fd, &unix.EpollEvent{Events: unix.EPOLLIN, Fd: s.slot})
}

// These two fail only for a socket that was never added.

func (p *poller) remove(s *socket) { _ = unix.EpollCtl(p.fd, unix.EPOLL_CTL_DEL, s.fd, nil) }

func (p *poller) watchWrites(s *socket, on bool) {
	wanted := unix.EpollEvent{Events: unix.EPOLLIN, Fd: s.slot}
	if on {
		wanted.Events |= unix.EPOLLOUT
	}
	_ = unix.EpollCtl(p.fd, unix.EPOLL_CTL_MOD, s.fd, &wanted)
}

// ready gives up to most events, which last until the next call.
func (p *poller) ready(most int) []event {
	p.events = slices.Grow(p.events[:0], most)[:most]
	return pollNow(uintptr(p.fd), p.events)
}

func pollNow(fd uintptr, events []event) []event {
	n, _, errno := unix.RawSyscall6(unix.SYS_EPOLL_PWAIT, fd, uintptr(unsafe.Pointer(&events[0])), uintptr(len(events)), 0, 0, 0)
	if errno != 0 {
		return nil
	}
	return events[:n]
}

func (p *poller) close() {
	if p.open {
		p.open = false
		_ = unix.Close(p.fd)
	}
}

// alarms is an epoll set of the pollers whose matches wait for an input. It alone is in Go's poller,
// so only a message that ends a wait wakes a goroutine.
type alarms struct {
	fd   int
	file *os.File

	mu      sync.Mutex
	waiters map[int32]waiter // By the poller's descriptor.
}

type waiter struct {
	poller *poller
	alarm  *datagram.Alarm
}

func newAlarms() (*alarms, error) {
	fd, err := unix.EpollCreate1(unix.EPOLL_CLOEXEC)
	if err != nil {
		return nil, os.NewSyscallError("epoll_create1", err)
	}
	_ = unix.SetNonblock(fd, true) // That asks NewFile to put it in Go's poller.
	a := &alarms{fd: fd, file: os.NewFile(uintptr(fd), "alarms"), waiters: map[int32]waiter{}}
	raw, err := a.file.SyscallConn()
	if err == nil {
		go raw.Read(a.ring) //nolint:errcheck // It ends when the file is closed.
	}
	return a, err
}

func (a *alarms) ring(fd uintptr) (done bool) {
	var events [64]event
	for {
		ready := pollNow(fd, events[:])
		a.mu.Lock()
		for _, e := range ready {
			if w, ok := a.waiters[e.Fd]; ok {
				w.poller.watched.Store(false)
				w.alarm.Ring()
			}
		}
		if a.mu.Unlock(); len(ready) < len(events) {
			return false
		}
	}
}

func (a *alarms) watch(p *poller, alarm *datagram.Alarm) {
	if p.watched.Swap(true) {
		return
	}
	op := unix.EPOLL_CTL_MOD
	a.mu.Lock()
	if _, known := a.waiters[int32(p.fd)]; !known {
		op, a.waiters[int32(p.fd)] = unix.EPOLL_CTL_ADD, waiter{p, alarm}
	}
	a.mu.Unlock()
	// If this fails, the match hears in its next pass.
	_ = unix.EpollCtl(a.fd, op, p.fd, &unix.EpollEvent{Events: unix.EPOLLIN | unix.EPOLLONESHOT, Fd: int32(p.fd)})
}

// forget comes before the poller closes, which takes it out of the set.
func (a *alarms) forget(p *poller) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if p.open {
		delete(a.waiters, int32(p.fd))
	}
}

func (a *alarms) close() { _ = a.file.Close() }
