// Package crossplay has a Go, a TypeScript and a C# player share one durable match on real nodes, the last of them by UDP.
// They play skirmish, whose state and ops have one declaration.
// Each is disconnected, each has its state corrupted and repaired, and a deploy moves the match to another node.
package crossplay

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/douki/douki/client"
	"github.com/douki/douki/internal/dev/bot"
	"github.com/douki/douki/internal/dev/devserver"
	"github.com/douki/douki/internal/dev/skirmish"
)

const (
	// Turns is how many are played before the checksums are compared.
	Turns = 1000

	// The match is strict, so it waits for a slow player, and one repair is over before the next corruption.
	config = `{"preset": "rts", "durable": true, "min_players": 3, "tick_rate": 60, "lockstep": {"snapshot_turns": 60},
		"tags": {"game": "` + skirmish.Tag + `"}}`
	// patience is how long the match may take.
	patience = 3 * time.Minute
)

// Player is what one language's client saw.
type Player struct {
	Language string
	bot.Report
}

// Checksum is that of the state after the last of the Turns, if the player came so far.
func (p Player) Checksum() (checksum uint32, ok bool) {
	if len(p.Checksums) < Turns {
		return 0, false
	}
	return p.Checksums[Turns-1], true
}

// Check says whether the players disagree, or were spared any of the trials.
func Check(players []Player) error {
	var errs []error
	for _, p := range players {
		fail := func(format string, a ...any) { errs = append(errs, fmt.Errorf(p.Language+": "+format, a...)) }
		first, _ := players[0].Checksum()
		switch checksum, ok := p.Checksum(); {
		case p.Lost != "" || !ok:
			fail("it stopped after %d turns: %s", len(p.Checksums), p.Lost)
		case checksum != first:
			fail("its checksum is %08x, and that of %s is %08x", checksum, players[0].Language, first)
		case p.Reconnects < 2 || p.Repairs == 0:
			fail("it had %d reconnects and %d repairs, where 2 and 1 are due", p.Reconnects, p.Repairs)
		case !slices.Contains(p.Applied, 1) || slices.Max(p.Applied) > 1:
			fail("its ops were applied so many times each: %v", p.Applied)
		case p.Language == "csharp" && (p.UDPTurns < Turns/2 || p.LastUDPTurn < Turns):
			fail("it played only %d turns on UDP, the last being turn %d", p.UDPTurns, p.LastUDPTurn)
		}
	}
	return errors.Join(errs...)
}

// Run plays the match on the first of two nodes that share a database, and shuts that node down on the way.
func Run(ctx context.Context, nodes [2]*devserver.Server, log io.Writer) ([]Player, error) {
	scratch, err := os.MkdirTemp("", "douki-crossplay-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	t, err := seat(ctx, nodes, scratch)
	if err != nil {
		return nil, err
	}
	calm := make(chan struct{})
	go func() {
		defer close(t.left)
		t.golang.Play(ctx, calm)
	}()
	if err = t.direct(nodes[0], log); err != nil {
		cancel()
	}
	close(calm)
	t.typescript.Calm()
	t.csharp.Calm()
	typescript, typescriptErr := t.typescript.Reports()
	csharp, csharpErr := t.csharp.Reports()
	<-t.left
	if err = cmp.Or(err, typescriptErr, csharpErr); err != nil {
		return nil, err
	}
	return []Player{{"go", t.golang.Report}, {"typescript", typescript[0]}, {"csharp", csharp[0]}}, nil
}

// table is the three players.
type table struct {
	golang             *bot.Bot
	left               chan struct{} // Closed when the Go player has stopped.
	typescript, csharp *bot.Troupe
}

func seat(ctx context.Context, nodes [2]*devserver.Server, scratch string) (*table, error) {
	user, err := client.Authenticate(ctx, client.Server{Addresses: []string{nodes[0].URL(), nodes[1].URL()}}, rand.Text())
	if err != nil {
		return nil, err
	}
	ref, err := user.Create(ctx, config)
	if err != nil {
		return nil, err
	}
	match, err := user.Join(ctx, ref, client.JoinOptions{})
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, match.Close)
	t := &table{left: make(chan struct{})}
	if t.golang, err = bot.New(match); err != nil {
		return nil, err
	}
	if t.typescript, err = bot.StartTypeScript(ctx, scratch, nodes, ref.ID); err != nil {
		return nil, err
	}
	t.csharp, err = bot.StartCSharp(ctx, nodes, ref.ID)
	return t, err
}

// direct causes each trial at its turn.
func (t *table) direct(node *devserver.Server, log io.Writer) error {
	for _, trial := range []struct {
		turn  uint32
		name  string
		cause func() error
	}{
		{50, "every connection drops", func() error { t.golang.Match.Drop(); return errors.Join(t.typescript.Drop(), t.csharp.Drop()) }},
		{200, "the C# game is corrupted", t.csharp.Corrupt},
		{400, "the TypeScript game is corrupted", t.typescript.Corrupt},
		{600, "the Go game is corrupted", func() error { t.golang.Corrupt(); return nil }},
		{800, "the node shuts down, and the other takes over", func() error { node.Shutdown(); return nil }},
		{Turns, "the checksums are compared", func() error { return nil }},
	} {
		for t.golang.Turn() < trial.turn {
			select {
			case <-t.left:
				return fmt.Errorf("the Go player stopped after turn %d: %s", t.golang.Turn(), t.golang.Lost)
			case <-time.After(10 * time.Millisecond):
			}
		}
		_, _ = fmt.Fprintf(log, "turn %4d: %s\n", trial.turn, trial.name)
		if err := trial.cause(); err != nil {
			return err
		}
	}
	return nil
}
