package e2e

import (
	"math/rand/v2"
	"net"
	"net/netip"
	"sync"
	"testing"

	"github.com/douki/douki/internal/dev/devserver"
)

// A udpRelay is the network between one client and the server's UDP port: a NAT that loses a tenth
// of the datagrams, and that a test can block or renumber.
type udpRelay struct {
	t      *testing.T
	public *net.UDPConn
	server *net.UDPAddr

	mu               sync.Mutex
	random           *rand.Rand
	mapping          *net.UDPConn // The client's address, as the server sees it.
	client           netip.AddrPort
	upOpen, downOpen bool
	fromServer       int // Datagrams that have reached the current mapping.
}

// startRelayedServer starts a server whose tickets name a relay, which begins blocked. link is UDP or WEBTRANSPORT.
func startRelayedServer(t *testing.T, link string) (*devserver.Server, *udpRelay) {
	loopback := net.IPv4(127, 0, 0, 1)
	public, err := net.ListenUDP("udp", &net.UDPAddr{IP: loopback})
	check(t, err)
	r := &udpRelay{
		t:      t,
		public: public,
		server: &net.UDPAddr{IP: loopback, Port: devserver.FreePort()},
		random: rand.New(rand.NewPCG(1, 0)),
	}
	t.Cleanup(func() { _, _ = public.Close(), r.mapping.Close() })
	r.renumber()
	go r.forward(public, func(data []byte, from netip.AddrPort) {
		if r.client = from; r.upOpen {
			_, _ = r.mapping.Write(data)
		}
	})
	env := map[string]string{"DOUKI_" + link + "_LISTEN": r.server.String(), "DOUKI_" + link + "_PUBLIC": public.LocalAddr().String()}
	return startServer(t, devserver.Options{Env: env}), r
}

func (r *udpRelay) forward(conn *net.UDPConn, pass func(data []byte, from netip.AddrPort)) {
	buffer := make([]byte, 2048)
	for {
		n, from, err := conn.ReadFromUDPAddrPort(buffer)
		if err != nil {
			return
		}
		r.mu.Lock()
		if r.random.IntN(10) > 0 {
			pass(buffer[:n], from)
		}
		r.mu.Unlock()
	}
}

// renumber gives the client a new address, and forgets the old one.
func (r *udpRelay) renumber() {
	mapping, err := net.DialUDP("udp", nil, r.server)
	check(r.t, err)
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.mapping != nil {
		_ = r.mapping.Close()
	}
	r.mapping, r.fromServer = mapping, 0
	go r.forward(mapping, func(data []byte, _ netip.AddrPort) {
		if r.fromServer++; r.downOpen {
			_, _ = r.public.WriteToUDPAddrPort(data, r.client)
		}
	})
}

func (r *udpRelay) open(up, down bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.upOpen, r.downOpen = up, down
}

// followed reports that the server has been playing to the client's current address for a while.
func (r *udpRelay) followed() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.fromServer >= 20
}
