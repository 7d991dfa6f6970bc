package e2e

import (
	"context"
	"database/sql"
	"net"
	"strings"
	"testing"
	"time"

	_ "github.com/jackc/pgx/v5/stdlib"

	"github.com/douki/douki/client"
	"github.com/douki/douki/internal/dev/devserver"
	"github.com/douki/douki/wire"
)

// slowConn reads about a megabyte a second.
type slowConn struct{ net.Conn }

func (c slowConn) Read(into []byte) (int, error) {
	count, err := c.Conn.Read(into)
	time.Sleep(time.Duration(count) * time.Microsecond)
	return count, err
}

func TestASlowReaderCatchesUpTenThousandTurnsOnNakamasOwnSocketQueue(t *testing.T) {
	const behind = 10_000
	server := startServer(t, devserver.Options{
		DatabaseURL: sharedServer(t).DatabaseURL(),
		Flags:       []string{"--socket.outgoing_queue_size", "64"},
	})
	if !strings.Contains(server.Log(), `"outgoing_queue_size":64`) {
		t.Errorf("Douki has not learnt the size of the queue:\n%s", server.Log())
	}
	host := newUser(t, server.URL())
	ref := create(t, host, `{"world": null, "durable": true, "tick_rate": 15}`)
	awaitTurn(t, join(t, host, ref, stay), 1)
	server.Kill() // A node that stops would hand the match to the shared one, before its log is long.
	check(t, server.Restart(soon(t)))
	last := lengthenLog(t, server, ref.Key, behind)
	ref, err := host.Resume(soon(t), ref.Key)
	check(t, err)
	live := join(t, host, ref, client.JoinOptions{FromTurn: last + 1, NoReconnect: true})

	slowLink := client.Server{Addresses: []string{server.URL()}, Dial: func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := new(net.Dialer).DialContext(ctx, network, address)
		return slowConn{conn}, err
	}}
	latecomer, err := client.Authenticate(soon(t), slowLink, "latecomer-"+ref.Key)
	check(t, err)
	for way, options := range map[string]client.JoinOptions{
		"protobuf": {NakamaSocket: true}, "JSON": {NakamaSocket: true, Encoding: wire.JSON}, "protobuf on Douki's socket": {},
	} {
		began := time.Now()
		options.NoReconnect, options.Silence = true, time.Minute
		slow := join(t, latecomer, ref, options)
		caughtUp := awaitTurn(t, slow, last+1)
		t.Logf("%v: %d turns in %v", way, len(caughtUp), time.Since(began))
		if len(caughtUp) != int(last+1) {
			t.Fatalf("%v: got %d turns of %d", way, len(caughtUp), last+1)
		}
		check(t, slow.Send(&wire.Ping{Id: 1}))
		awaitTurn(t, live, await[*wire.Pong](t, slow).Turn+1)
	}
}

// lengthenLog adds turns of ten 8-byte ops to a stored match, in place of the minutes that playing them would take.
func lengthenLog(t *testing.T, server *devserver.Server, key string, count uint32) (last uint32) {
	t.Helper()
	db, err := sql.Open("pgx", server.DatabaseURL())
	check(t, err)
	defer func() { check(t, db.Close()) }()
	check(t, db.QueryRowContext(soon(t), `SELECT max(last_turn) FROM douki_turns WHERE key = $1`, key).Scan(&last))
	var inputs []*wire.SlotInput
	for slot := range uint32(10) {
		inputs = append(inputs, &wire.SlotInput{Slot: 100 + slot, Ops: [][]byte{[]byte("8 bytes!")}})
	}
	var added wire.Turns
	for i := range count {
		added.Turns = append(added.Turns, &wire.Turn{Turn: last + 1 + i, Inputs: inputs})
	}
	_, err = db.ExecContext(soon(t), `INSERT INTO douki_turns (key, first_turn, last_turn, data) VALUES ($1, $2, $3, $4)`,
		key, last+1, last+count, wire.Protobuf.Marshal(&added))
	check(t, err)
	return last + count
}
