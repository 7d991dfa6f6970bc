package websocket

import (
	"crypto/tls"
	"errors"
	"io"
	"net"
	"os"
	"sync/atomic"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A descriptor never blocks, so its system calls need not tell Go's scheduler.
type descriptor struct {
	fd     int
	bridge *bridge // Nil unless the connection has Nakama's own TLS.
}

// takeOver consumes conn.
func takeOver(conn net.Conn) (*socket, error) {
	s := new(socket)
	if secure, ok := conn.(*tls.Conn); ok {
		return s, s.bridgeTo(secure)
	}
	defer func() { _ = conn.Close() }() // That takes it out of Go's poller. The copy keeps it open.
	plain, ok := conn.(syscall.Conn)
	if !ok {
		return nil, errors.ErrUnsupported
	}
	raw, err := plain.SyscallConn()
	if err != nil {
		return nil, err
	}
	if failed := raw.Control(func(fd uintptr) { s.fd, err = unix.FcntlInt(fd, unix.F_DUPFD_CLOEXEC, 0) }); failed != nil || err != nil {
		return nil, errors.Join(failed, err)
	}
	_ = unix.SetsockoptInt(s.fd, unix.SOL_SOCKET, unix.SO_TIMESTAMPNS, 1) // Without it, a message arrives when it is read.
	return s, nil
}

// read also says when the last of the bytes reached this machine, since they have waited for the match's pass.
func (d *descriptor) read(to []byte, now time.Time) (size int, at time.Time, open bool) {
	var stamp struct {
		unix.Cmsghdr
		unix.Timespec
	}
	buffer := unix.Iovec{Base: &to[0]}
	buffer.SetLen(len(to))
	header := unix.Msghdr{Iov: &buffer, Iovlen: 1, Control: (*byte)(unsafe.Pointer(&stamp))}
	header.SetControllen(int(unsafe.Sizeof(stamp)))
	n, _, errno := unix.RawSyscall(unix.SYS_RECVMSG, uintptr(d.fd), uintptr(unsafe.Pointer(&header)), 0)
	if errno != 0 {
		return 0, now, isBrief(errno)
	}
	arrived := now.UnixNano()
	if d.bridge != nil {
		arrived = d.bridge.arrived.Load()
	} else if stamp.Type == unix.SCM_TIMESTAMPNS {
		arrived = stamp.Nano()
	}
	return int(n), now.Add(min(0, time.Duration(arrived-now.UnixNano()))), n > 0
}

// write says how much the kernel took. It shuts down a socket that fails, whose bytes then count as taken.
func (d *descriptor) write(b []byte) int {
	n, _, errno := unix.RawSyscall6(unix.SYS_SENDTO, uintptr(d.fd), uintptr(unsafe.Pointer(unsafe.SliceData(b))), uintptr(len(b)), unix.MSG_NOSIGNAL, 0, 0)
	switch {
	case errno == 0:
		return int(n)
	case isBrief(errno):
		return 0
	}
	d.shutDown()
	return len(b)
}

func isBrief(errno syscall.Errno) bool { return errno == unix.EAGAIN || errno == unix.EINTR }

func (d *descriptor) shutDown() { _ = unix.Shutdown(d.fd, unix.SHUT_RDWR) }

func (d *descriptor) close() {
	_ = unix.Close(d.fd)
	if d.bridge != nil {
		d.bridge.close()
	}
}

// A bridge gives a TLS connection a descriptor of plain bytes, at the cost of two goroutines.
type bridge struct {
	secure  *tls.Conn
	plain   *os.File
	arrived atomic.Int64 // In nanoseconds since 1970.
}

func (d *descriptor) bridgeTo(secure *tls.Conn) error {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return errors.Join(err, secure.NetConn().Close())
	}
	b := &bridge{secure: secure, plain: os.NewFile(uintptr(pair[1]), "bridge")}
	d.fd, d.bridge = pair[0], b
	go b.copy(b.plain, b)
	go b.copy(secure, struct{ io.Reader }{b.plain}) // A File would bring a larger buffer of its own.
	return nil
}

func (b *bridge) Read(p []byte) (int, error) {
	n, err := b.secure.Read(p)
	b.arrived.Store(time.Now().UnixNano())
	return n, err
}

func (b *bridge) copy(to io.Writer, from io.Reader) {
	const bufferBytes = 4 << 10
	_, _ = io.CopyBuffer(struct{ io.Writer }{to}, from, make([]byte, bufferBytes))
	b.close()
}

// close goes beneath TLS, whose own goodbye would wait for a slow reader.
func (b *bridge) close() { _, _ = b.secure.NetConn().Close(), b.plain.Close() }
