package port

import (
	"errors"
	"net"
	"os"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// Port keeps its socket out of Go's poller, which would wake a thread for every datagram, wanted or not.
// The poller watches a bell instead: an epoll instance that reports the socket once for each Wait.
type Port struct {
	addr    net.Addr
	bell    *os.File
	ringing syscall.RawConn

	mu     sync.RWMutex // Held while the socket is in use, since its number may be another's once it is closed.
	socket int

	in   headers
	read [Batch]Datagram
}

const closed = -1

var writeHeaders = sync.Pool{New: func() any { return new(headers) }}

func adopt(conn *net.UDPConn, maxBytes int) (*Port, error) {
	defer func() { _ = conn.Close() }()
	p := &Port{addr: conn.LocalAddr(), socket: closed}
	for i := range p.read {
		p.read[i].Data = make([]byte, maxBytes)
		p.in.point(i, p.read[i].Data)
		p.in.expectStamp(i)
	}
	bell, err := unix.EpollCreate1(unix.EPOLL_CLOEXEC)
	if err != nil {
		return nil, err
	}
	err = unix.SetNonblock(bell, true) // Or Go would not poll it.
	p.bell = os.NewFile(uintptr(bell), "bell")
	if err = errors.Join(err, p.take(conn, bell)); err != nil {
		p.Close()
		return nil, err
	}
	return p, nil
}

func (p *Port) take(conn *net.UDPConn, bell int) (err error) {
	if p.ringing, err = p.bell.SyscallConn(); err != nil {
		return err
	}
	raw, err := conn.SyscallConn()
	if err != nil {
		return err
	}
	lost := raw.Control(func(fd uintptr) { p.socket, err = unix.FcntlInt(fd, unix.F_DUPFD_CLOEXEC, 0) })
	if err = errors.Join(lost, err); err != nil {
		return err
	}
	return unix.EpollCtl(bell, unix.EPOLL_CTL_ADD, p.socket, &unix.EpollEvent{Events: unix.EPOLLONESHOT})
}

// KeepTime has the kernel note when each datagram arrives, so that a reader who comes late still knows.
func (p *Port) KeepTime() {
	_ = unix.SetsockoptInt(p.socket, unix.SOL_SOCKET, unix.SO_TIMESTAMPNS, 1) // Or else every Age is 0.
}

// BufferBytes is what the kernel has granted for arriving datagrams.
func (p *Port) BufferBytes() int {
	doubled, _ := unix.GetsockoptInt(p.socket, unix.SOL_SOCKET, unix.SO_RCVBUF)
	return doubled / 2
}

// Wait returns once there is something to Read. It is for one goroutine.
func (p *Port) Wait() error {
	var events [1]unix.EpollEvent
	return p.ringing.Read(func(bell uintptr) bool {
		p.mu.RLock()
		defer p.mu.RUnlock()
		_ = unix.EpollCtl(int(bell), unix.EPOLL_CTL_MOD, p.socket, &unix.EpollEvent{Events: unix.EPOLLIN | unix.EPOLLONESHOT})
		ready, _ := unix.EpollWait(int(bell), events[:], 0)
		return ready != 0
	})
}

// Read gives up to Batch datagrams that have arrived, without waiting. They last until the next call, which must not overlap.
func (p *Port) Read() []Datagram {
	count := p.call(unix.SYS_RECVMMSG, &p.in, Batch)
	now := time.Now().UnixNano()
	for i := range count {
		d := &p.read[i]
		size, from := p.in.received(i)
		d.Data, d.Addr, d.Age = d.Data[:size], from, p.in.age(i, now)
	}
	return p.read[:count]
}

// Write takes a datagram that the kernel refuses to be lost on the way. Any goroutine may call it.
func (p *Port) Write(datagrams []Datagram) {
	if len(datagrams) == 0 {
		return
	}
	out := writeHeaders.Get().(*headers)
	defer writeHeaders.Put(out)
	for len(datagrams) > 0 {
		count := min(len(datagrams), Batch)
		for i, d := range datagrams[:count] {
			out.point(i, d.Data)
			out.address(i, d.Addr)
		}
		datagrams = datagrams[max(p.call(unix.SYS_SENDMMSG, out, count), 1):]
	}
}

func (p *Port) call(number uintptr, h *headers, count int) (moved int) {
	p.mu.RLock()
	defer p.mu.RUnlock()
	return h.call(number, p.socket, count)
}

// Close frees the port, and makes Wait fail.
func (p *Port) Close() {
	_ = p.bell.Close()
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.socket != closed {
		_ = unix.Close(p.socket)
		p.socket = closed
	}
}
