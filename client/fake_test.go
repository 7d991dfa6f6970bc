package client

import (
	"context"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"time"

	"github.com/gorilla/websocket"
	"github.com/heroiclabs/nakama-common/rtapi"
	"go.uber.org/goleak"
	"google.golang.org/protobuf/proto"

	"github.com/douki/douki/internal/datagram"
	"github.com/douki/douki/internal/dev/devserver"
	"github.com/douki/douki/internal/udp"
	"github.com/douki/douki/wire"
)

// patience is how long a test waits for what should take milliseconds.
const patience = 20 * time.Second

// The goroutines that run before any test are kcp-go's, which starts them when it is imported.
func TestMain(m *testing.M) { goleak.VerifyTestMain(m, goleak.IgnoreCurrent()) }

// fake is a Nakama that a test scripts, for the faults that the real one does not show on demand.
type fake struct {
	*httptest.Server
	*http.ServeMux
	t       *testing.T
	joins   chan *peer
	welcome *wire.Welcome
}

// peer is the server's end of a socket that has asked to join.
type peer struct {
	t    *testing.T
	fake *fake
	conn *websocket.Conn
	join *rtapi.MatchJoin
}

func token(name string, life time.Duration) string {
	claims := fmt.Sprintf(`{"uid": "user", "usn": %q, "exp": %d}`, name, time.Now().Add(life).Unix())
	return "e30." + base64.RawURLEncoding.EncodeToString([]byte(claims)) + ".signature"
}

func newFake(t *testing.T) *fake {
	f := &fake{ServeMux: http.NewServeMux(), t: t, joins: make(chan *peer, 8), welcome: &wire.Welcome{Key: "key", Slot: 1}}
	f.HandleFunc("/ws", func(w http.ResponseWriter, r *http.Request) {
		conn, err := new(websocket.Upgrader).Upgrade(w, r, nil)
		if err != nil {
			return
		}
		context.AfterFunc(t.Context(), func() { _ = conn.Close() })
		p := &peer{t: t, fake: f, conn: conn}
		p.join = p.read().GetMatchJoin()
		f.joins <- p
	})
	f.Server = httptest.NewServer(f.ServeMux)
	t.Cleanup(f.Close)
	return f
}

func (f *fake) answer(path string, status int, body string) {
	f.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = w.Write([]byte(body))
	})
}

func (f *fake) client(others ...string) *Client {
	f.t.Helper()
	c, err := FromToken(Server{Addresses: append([]string{f.URL}, others...)}, token("first", time.Hour), "")
	if err != nil {
		f.t.Fatal(err)
	}
	return c
}

func (f *fake) nextJoin() *peer {
	f.t.Helper()
	select {
	case p := <-f.joins:
		return p
	case <-time.After(patience):
		f.t.Fatal("nobody asked to join")
		return nil
	}
}

// started gives a match whose Welcome and Start have been taken.
func (f *fake) started(c *Client, options JoinOptions) (m *Match, p *peer) {
	f.t.Helper()
	var joining sync.WaitGroup
	var err error
	joining.Go(func() { m, err = c.Join(f.t.Context(), Ref{ID: "first"}, options) })
	if p = f.nextJoin(); options.UDP {
		p.admitToUDP()
	} else {
		p.admit()
	}
	if joining.Wait(); err != nil {
		f.t.Fatal(err)
	}
	f.t.Cleanup(m.Close)
	next[*wire.Welcome](f.t, m)
	next[*wire.Start](f.t, m)
	return m, p
}

func (p *peer) admit() *peer {
	p.send(wire.OpWelcome, p.fake.welcome)
	p.send(wire.OpStart, testStart)
	return p
}

// admitToUDP sends Start through a real UDP server, and no more.
func (p *peer) admitToUDP() {
	address := fmt.Sprint("127.0.0.1:", devserver.FreePort())
	server, err := udp.Listen(address, address)
	if err != nil {
		p.t.Fatal(err)
	}
	p.t.Cleanup(server.Close)
	link := server.NewLink(datagram.GCM, p.sendRaw, nil)
	p.send(wire.OpWelcome, p.fake.welcome)
	p.send(wire.OpTicket, link.Ticket())
	link.Send(wire.OpStart, wire.Protobuf.Marshal(testStart))
	server.Flush([]*udp.Link{link})
}

func (p *peer) refuse(code rtapi.Error_Code, reason string) {
	p.write(&rtapi.Envelope{Message: &rtapi.Envelope_Error{Error: &rtapi.Error{Code: int32(code), Message: reason}}})
}

func (p *peer) send(op wire.Op, message proto.Message) { p.sendRaw(op, wire.Protobuf.Marshal(message)) }

func (p *peer) sendRaw(op wire.Op, payload []byte) {
	data := &rtapi.MatchData{OpCode: int64(op), Data: payload}
	p.write(&rtapi.Envelope{Message: &rtapi.Envelope_MatchData{MatchData: data}})
}

// write and read ignore failures, since many tests have the client hang up.
func (p *peer) write(envelope *rtapi.Envelope) {
	_ = p.conn.WriteMessage(websocket.BinaryMessage, wire.Protobuf.Marshal(envelope))
}

func (p *peer) read() *rtapi.Envelope {
	_ = p.conn.SetReadDeadline(time.Now().Add(patience))
	_, data, _ := p.conn.ReadMessage()
	envelope := new(rtapi.Envelope)
	_ = proto.Unmarshal(data, envelope)
	return envelope
}

func (p *peer) expect(want proto.Message) {
	p.t.Helper()
	op, _ := wire.ClientOp(want)
	got := p.read().GetMatchDataSend()
	for op != wire.OpPing && wire.Op(got.GetOpCode()) == wire.OpPing {
		got = p.read().GetMatchDataSend()
	}
	if wire.Op(got.GetOpCode()) != op || string(got.GetData()) != string(wire.Protobuf.Marshal(want)) {
		p.t.Fatalf("got %v, want %T %v", got, want, want)
	}
}

// next takes the very next event, which must be an E.
func next[E Event](t *testing.T, m *Match) E {
	t.Helper()
	var event Event
	select {
	case event = <-m.Events():
	case <-time.After(patience):
	}
	wanted, ok := event.(E)
	if !ok {
		t.Fatalf("got %T %v, want %T", event, event, wanted)
	}
	return wanted
}

func nextStatus(t *testing.T, m *Match, want State) error {
	t.Helper()
	status := next[Status](t, m)
	if status.State != want {
		t.Fatalf("got %v, want %s", status, want)
	}
	return status.Err
}
