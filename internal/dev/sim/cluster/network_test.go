package cluster

import (
	"context"
	"errors"
	"net"
	"sync"
	"time"
)

// listener hands a node's server the connections that are dialled to it.
type listener chan net.Conn

func (l listener) Accept() (net.Conn, error) {
	if conn, open := <-l; open {
		return conn, nil
	}
	return nil, net.ErrClosed
}

func (l listener) Close() error   { return nil }
func (l listener) Addr() net.Addr { return &net.TCPAddr{} }

// uplink is one client's way to the nodes.
type uplink struct {
	sim   *sim
	delay time.Duration

	mu         sync.Mutex
	silentTill time.Time
	ends       []net.Conn
}

func (u *uplink) dial(ctx context.Context, _, address string) (net.Conn, error) {
	select {
	case <-time.After(2*u.delay + u.silence()):
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	near, nearRelay := net.Pipe()
	far, farRelay := net.Pipe()
	if !u.sim.machine(address).accept(far) {
		return nil, &net.OpError{Op: "dial", Err: errors.New("connection refused")}
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	u.ends = append(u.ends, nearRelay, farRelay)
	go u.relay(nearRelay, farRelay)
	go u.relay(farRelay, nearRelay)
	return near, nil
}

// relay never makes the sender wait, as a kernel's buffers would not.
func (u *uplink) relay(from, to net.Conn) {
	type segment struct {
		data []byte
		due  time.Time
	}
	line := make(chan segment, 4096)
	go func() {
		defer to.Close()
		for s := range line {
			time.Sleep(max(time.Until(s.due), u.silence()))
			_, _ = to.Write(s.data)
		}
	}()
	defer close(line)
	for buffer := make([]byte, 4096); ; {
		n, err := from.Read(buffer)
		if line <- (segment{append([]byte{}, buffer[:n]...), time.Now().Add(u.delay)}); err != nil {
			return
		}
	}
}

func (u *uplink) silence() time.Duration {
	u.mu.Lock()
	defer u.mu.Unlock()
	return max(time.Until(u.silentTill), 0)
}

// stall holds everything back, in both directions, and tells nobody.
func (u *uplink) stall(length time.Duration) {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.silentTill = time.Now().Add(length)
}

// cut resets every connection, and loses what was on its way.
func (u *uplink) cut() {
	u.mu.Lock()
	defer u.mu.Unlock()
	for _, end := range u.ends {
		_ = end.Close()
	}
	u.ends = nil
}
