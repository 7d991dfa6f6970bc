package udp_test

import (
	"bufio"
	"bytes"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"math"
	random "math/rand/v2"
	"net"
	"os"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/douki/douki/internal/datagram"
	"github.com/douki/douki/internal/dev/devserver"
	"github.com/douki/douki/internal/dev/mono"
	"github.com/douki/douki/internal/udp"
	"github.com/douki/douki/wire"
)

// The op codes of testdata/Echo.cs.
const opEcho, opOnUDP = 1, 2

// A remote is the C# client's link, in its own process, behind a relay that does harm to datagrams.
type remote struct {
	t      *testing.T
	server *udp.Server
	link   *udp.Link

	lossPercent, maxBytes atomic.Int64
	tunnelled             atomic.Int64 // Bytes, both ways.
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func startRemote(t *testing.T, cipher datagram.Cipher) *remote {
	r := &remote{t: t}
	r.maxBytes.Store(math.MaxInt)
	var running sync.WaitGroup
	t.Cleanup(running.Wait)
	address := fmt.Sprint("127.0.0.1:", devserver.FreePort())
	var err error
	r.server, err = udp.Listen(address, r.relay(address, &running))
	must(t, err)
	t.Cleanup(r.server.Close)

	encode, down := base64.StdEncoding.EncodeToString, make(chan []byte, 1024)
	r.link = r.server.NewLink(cipher, func(_ wire.Op, data []byte) { down <- data }, nil)
	ticket := r.link.Ticket()
	cmd, err := mono.Command(t.Context(), []string{"internal/udp/testdata/Echo.cs"}, ticket.Address, encode(ticket.Id), encode(ticket.Secret), ticket.Cipher)
	must(t, err)
	cmd.Stderr = os.Stderr
	in, _ := cmd.StdinPipe() // These fail only on a command that has started.
	out, _ := cmd.StdoutPipe()
	must(t, cmd.Start())
	t.Cleanup(func() {
		r.link.Close()
		close(down)
	})
	running.Go(func() {
		for data := range down {
			r.tunnelled.Add(int64(len(data)))
			_, _ = fmt.Fprintln(in, encode(data))
		}
	})
	running.Go(func() {
		for lines := bufio.NewScanner(out); lines.Scan(); {
			data, _ := base64.StdEncoding.DecodeString(lines.Text()) // The link refuses what is left of a bad line.
			r.tunnelled.Add(int64(len(data)))
			r.link.FromSocket(data)
		}
		_ = cmd.Wait() // The test's end kills it.
	})
	return r
}

// relay gives the address that leads to the server.
func (r *remote) relay(address string, running *sync.WaitGroup) string {
	conn, err := net.ListenPacket("udp", "127.0.0.1:0")
	must(r.t, err)
	r.t.Cleanup(func() { _ = conn.Close() })
	server, err := net.ResolveUDPAddr("udp", address)
	must(r.t, err)
	running.Go(func() {
		var client net.Addr
		for buffer := make([]byte, 2000); ; {
			n, from, err := conn.ReadFrom(buffer)
			if err != nil {
				return
			}
			to := client
			if from.String() != address {
				client, to = from, server
			}
			if int64(n) <= r.maxBytes.Load() && random.Int64N(100) >= r.lossPercent.Load() {
				_, _ = conn.WriteTo(buffer[:n], to)
			}
		}
	})
	return conn.LocalAddr().String()
}

// ask sends a message, and waits for so many bytes of answer.
func (r *remote) ask(op wire.Op, data []byte, size int) (answer []byte) {
	r.t.Helper()
	r.link.Send(op, data)
	r.server.Flush([]*udp.Link{r.link})
	for deadline := time.Now().Add(20 * time.Second); len(answer) < size; time.Sleep(time.Millisecond) {
		must(r.t, r.link.Drain(func(_ wire.Op, data []byte, _ time.Time) { answer = append(answer, data...) }))
		if time.Now().After(deadline) {
			r.t.Fatalf("%d of %d bytes came back", len(answer), size)
		}
	}
	return answer
}

func (r *remote) echo(sizes ...int) {
	r.t.Helper()
	for _, size := range sizes {
		data := make([]byte, size)
		rand.Read(data)
		if !bytes.Equal(r.ask(opEcho, data, size), data) {
			r.t.Fatalf("%d bytes came back changed", size)
		}
	}
}

func (r *remote) awaitUDP(want bool) {
	r.t.Helper()
	for deadline := time.Now().Add(20 * time.Second); (r.ask(opOnUDP, nil, 1)[0] == 1) != want; time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			r.t.Fatalf("the client's OnUdp never became %t", want)
		}
	}
}

func TestCSharpUsesEveryCarrierThroughLossAndBlockage(t *testing.T) {
	t.Parallel()
	r := startRemote(t, datagram.CTRHMAC)
	r.awaitUDP(true)
	r.echo(1, 100_000, 1)

	r.lossPercent.Store(10)
	before := r.tunnelled.Load()
	for range 8 {
		r.echo(1, 15, 900, 1100, 4096, 20_000)
	}
	// A busy machine may starve either end into the tunnel for a while. All by the tunnel would be over 400 KB.
	if got := r.tunnelled.Load() - before; got > 200_000 {
		t.Errorf("%d bytes took the tunnel while UDP worked", got)
	}

	r.lossPercent.Store(100)
	r.awaitUDP(false)
	r.echo(1, 4096, 100_000)
	r.lossPercent.Store(0)
	r.awaitUDP(true)
	r.echo(1, 20_000)
}

func TestCSharpOutlivesAPathThatDropsLargeDatagrams(t *testing.T) {
	t.Parallel()
	r := startRemote(t, datagram.CTRHMAC)
	r.maxBytes.Store(576)
	r.awaitUDP(true)
	r.echo(900, 4096)
	r.awaitUDP(true)
	r.echo(10, 900)
}

func TestCSharpStaysInTheTunnelOfAServerWithoutItsCipher(t *testing.T) {
	t.Parallel()
	r := startRemote(t, datagram.GCM)
	r.echo(1, 4096, 100_000)
	if r.ask(opOnUDP, nil, 1)[0] != 0 {
		t.Error("the client claims to be on UDP")
	}
}
