package port

import (
	"fmt"
	"net"
	"net/netip"
	"testing"
	"time"

	"github.com/douki/douki/internal/dev/stacks"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func listen(t *testing.T, ip string) *Port {
	p, err := Listen(&net.UDPAddr{IP: net.ParseIP(ip)}, 8, BufferBytes)
	check(t, err)
	t.Cleanup(p.Close)
	return p
}

func hasIPv6() bool {
	conn, err := net.ListenPacket("udp6", "[::1]:0")
	return err == nil && conn.Close() == nil
}

func TestRepliesReachEachSenderInOrder(t *testing.T) {
	routes := [][2]string{{"127.0.0.1", "127.0.0.1"}, {"0.0.0.0", "127.0.0.1"}}
	if hasIPv6() {
		routes = append(routes, [2]string{"::1", "::1"}, [2]string{"::", "::1"})
	}
	for _, route := range routes {
		const count = 2*Batch + 2
		p := listen(t, route[0])
		var senders [2]*net.UDPConn
		for i := range senders {
			conn, err := net.DialUDP("udp", nil, &net.UDPAddr{IP: net.ParseIP(route[1]), Port: p.Addr().(*net.UDPAddr).Port})
			check(t, err)
			t.Cleanup(func() { _ = conn.Close() })
			check(t, conn.SetDeadline(time.Now().Add(20*time.Second)))
			senders[i] = conn
		}
		for n := range count {
			_, err := fmt.Fprintf(senders[n%2], "%*d", 1+n%12, n)
			check(t, err)
		}
		// The kernel refuses port 0, which must cost the others nothing.
		replies := []Datagram{{Data: []byte("refused"), Addr: netip.MustParseAddrPort("127.0.0.1:0")}}
		for len(replies) <= count {
			check(t, p.Wait())
			for _, d := range p.Read() {
				replies = append(replies, Datagram{Data: append([]byte("re:"), d.Data...), Addr: d.Addr})
			}
		}
		p.Write(replies)
		for n := range count {
			got := make([]byte, 99)
			size, err := senders[n%2].Read(got)
			if want := fmt.Sprintf("re:%.8s", fmt.Sprintf("%*d", 1+n%12, n)); err != nil || string(got[:size]) != want {
				t.Fatalf("%v: got %q, %v; want %q", route, got[:size], err, want)
			}
		}
	}
}

func TestCloseEndsAWaitAndFreesTheAddress(t *testing.T) {
	p, waited := listen(t, "127.0.0.1"), make(chan error)
	go func() { waited <- p.Wait() }()
	stacks.Await(t, 1, "[IO wait", ".Wait(")
	p.Close()
	p.Write([]Datagram{{Data: []byte("late"), Addr: p.Addr().(*net.UDPAddr).AddrPort()}})
	if err := <-waited; err == nil || len(p.Read()) > 0 {
		t.Errorf("a closed port still works: %v", err)
	}
	again, err := Listen(p.Addr().(*net.UDPAddr), 8, BufferBytes)
	check(t, err)
	again.Close()
}
