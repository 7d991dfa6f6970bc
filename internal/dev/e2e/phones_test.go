package e2e

import (
	"context"
	"crypto/rand"
	"fmt"
	"testing"
	"time"

	"github.com/douki/douki/client"
	"github.com/douki/douki/wire"
)

func TestASocketThatDiesBeneathUDPIsReplacedUnseen(t *testing.T) {
	t.Parallel()
	cell := newCell(t, sharedServer(t))
	user := newUser(t, cell.address)
	match := join(t, user, create(t, user, `{"preset": "moba", "min_players": 1}`), client.JoinOptions{UDP: true})
	eventually(t, "it plays by UDP", match.OnUDP)
	cell.handOver()
	for turnsAfter := -1; turnsAfter != 0; {
		switch event := await[client.Event](t, match).(type) {
		case client.Status:
			if turnsAfter = 10; event.State != client.Connected {
				t.Fatalf("the game was told %v", event)
			}
		case *wire.Turn:
			if turnsAfter--; len(event.Left) > 0 {
				t.Fatalf("the player has left in %v", event)
			}
			if turnsAfter < -450 {
				t.Fatal("the socket has not been replaced")
			}
		}
	}
	eventually(t, "it plays by UDP again", match.OnUDP)
}

func TestAWorldThatEndsWithoutSignalStillGivesItsResult(t *testing.T) {
	t.Parallel()
	server := sharedServer(t)
	cell := newCell(t, server)
	user := newUser(t, cell.address)
	ref := create(t, user, `{"preset": "fps"}`)
	match := join(t, user, ref, client.JoinOptions{})
	await[*wire.World](t, match)
	cell.setSignal(false)
	cell.reset()
	serverRPC(t, server, "douki_admin", fmt.Sprintf(`{"action": "end", "key": %q, "result": "d29u"}`, ref.Key))
	eventually(t, "Nakama has let the match go", func() bool { return len(listLabels(t, server, newUser(t, server.URL()), "+label.key:"+ref.Key)) == 0 })
	cell.setSignal(true)
	if end := await[*wire.End](t, match); string(end.Result) != "won" {
		t.Errorf("it ended with %v", end)
	}
}

func TestAWaitInTheQueueOutlastsAHandoverAndAPause(t *testing.T) {
	t.Parallel()
	server := sharedServer(t)
	cell := newCell(t, server)
	user, version := newUser(t, cell.address), rand.Text()
	news, found := make(chan bool, 100), make(chan client.Ref, 1)
	ticket := client.Ticket{Preset: "rts", Version: version, MinPlayers: 2, MaxPlayers: 2}
	go func(ctx context.Context, ticket client.Ticket) {
		ticket.OnWaiting = func(time.Duration, int) { news <- true }
		ref, err := user.Queue(ctx, ticket)
		if err != nil {
			t.Error(err)
		}
		close(news)
		found <- ref
	}(soon(t), ticket)
	<-news
	cell.handOver()
	user.NetworkChanged()
	<-news

	// It is suspended once it has told the server, and the other player waits alone for a whole call.
	user.SetPaused(true)
	const rests = `SELECT heard_at < now() - interval '5 seconds' FROM douki_tickets WHERE user_id = $1`
	db := openDatabase(t, server)
	eventually(t, "the ticket rests", func() (yes bool) {
		return db.QueryRowContext(t.Context(), rests, user.UserID()).Scan(&yes) == nil && yes
	})
	cell.setSignal(false)
	answers := 0
	ticket.OnWaiting = func(time.Duration, int) {
		if answers++; answers == 2 {
			cell.setSignal(true)
			user.SetPaused(false)
		}
	}
	ref, err := newUser(t, server.URL()).Queue(soon(t), ticket)
	check(t, err)
	if own := <-found; own != ref || answers < 2 {
		t.Errorf("they got %v and %v, after %d answers", own, ref, answers)
	}
}
