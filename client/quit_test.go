package client

import (
	"testing"

	"github.com/gorilla/websocket"

	"github.com/douki/douki/wire"
)

// Nakama drops a socket that it cannot write to, with all that it has yet to read.
func TestAQuitterListensUntilTheServerHasHeard(t *testing.T) {
	f := newFake(t)
	m, p := f.started(f.client(), JoinOptions{})
	p.conn.SetCloseHandler(func(int, string) error { return nil })
	quit := make(chan error, 1)
	go func() { quit <- m.Quit() }()
	for wire.Op(p.read().GetMatchDataSend().GetOpCode()) != wire.OpQuit {
		continue
	}
	if _, _, err := p.conn.ReadMessage(); !websocket.IsCloseError(err, websocket.CloseNormalClosure) {
		t.Fatalf("the goodbye was %v", err)
	}
	for range 100 {
		if err := p.conn.WriteMessage(websocket.BinaryMessage, make([]byte, 1024)); err != nil {
			t.Fatal(err)
		}
	}
	if err := <-quit; err != nil { // The server never answers, and the client gives up.
		t.Fatal(err)
	}
}
