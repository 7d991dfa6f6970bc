// Package crossplay has Go, TypeScript and C# players share two durable matches on real nodes, with C# on UDP.
// One of each plays skirmish, and two of each play the MOBA example.
// Each is disconnected, each has its state corrupted and repaired, and a deploy moves the matches to another node.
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
	"sync"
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
	config = `{"preset": "rts", "durable": true, "min_players": %d, "tick_rate": 60, "lockstep": {"snapshot_turns": 60},
		"tags": {"game": %q}}`
	// patience is how long the match may take.
	patience = 3 * time.Minute
)

// Player is what one language's client saw.
type Player struct {
	Language, Game string
	OnUDP          bool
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
		fail := func(format string, a ...any) {
			errs = append(errs, fmt.Errorf(p.Language+" in "+p.Game+": "+format, a...))
		}
		other := players[slices.IndexFunc(players, func(other Player) bool { return other.Game == p.Game })]
		first, _ := other.Checksum()
		switch checksum, ok := p.Checksum(); {
		case p.Lost != "" || !ok:
			fail("it stopped after %d turns: %s", len(p.Checksums), p.Lost)
		case checksum != first:
			fail("its checksum is %08x, and that of %s is %08x", checksum, other.Language, first)
		case p.Reconnects < 2 || p.Repairs == 0:
			fail("it had %d reconnects and %d repairs, where 2 and 1 are due", p.Reconnects, p.Repairs)
		case !slices.Contains(p.Applied, 1) || slices.Max(p.Applied) > 1:
			fail("its ops were applied so many times each: %v", p.Applied)
		case p.OnUDP && (p.UDPTurns < Turns/2 || p.LastUDPTurn < Turns):
			fail("it played only %d turns on UDP, the last being turn %d", p.UDPTurns, p.LastUDPTurn)
		}
	}
	return errors.Join(errs...)
}

// seats are the games of each language's players.
var seats = [...]string{skirmish.Tag, bot.MobaTag, bot.MobaTag}

// Run plays the matches on the first of two nodes that share a database, and shuts that node down on the way.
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
	var playing sync.WaitGroup
	for _, b := range t.golang {
		playing.Go(func() {
			b.Play(ctx, calm)
			t.left <- b
		})
	}
	if err = t.direct(nodes[0], log); err != nil {
		cancel()
	}
	close(calm)
	t.typescript.Calm()
	t.csharp.Calm()
	typescript, typescriptErr := t.typescript.Reports()
	csharp, csharpErr := t.csharp.Reports()
	playing.Wait()
	if err = cmp.Or(err, typescriptErr, csharpErr); err != nil {
		return nil, err
	}
	var players []Player
	for i, game := range seats {
		players = append(players, Player{"go", game, false, t.golang[i].Report}, Player{"typescript", game, false, typescript[i]}, Player{"csharp", game, i%2 == 0, csharp[i]})
	}
	return players, nil
}

// table is the players.
type table struct {
	golang             []*bot.Bot
	left               chan *bot.Bot // Each Go player, once it has stopped.
	typescript, csharp *bot.Troupe
}

func seat(ctx context.Context, nodes [2]*devserver.Server, scratch string) (t *table, err error) {
	t = &table{left: make(chan *bot.Bot, len(seats))}
	var ids []string
	var ref client.Ref
	for i, game := range seats {
		user, err := client.Authenticate(ctx, client.Server{Addresses: []string{nodes[0].URL(), nodes[1].URL()}}, rand.Text())
		if err == nil && (i == 0 || game != seats[i-1]) {
			ref, err = user.Create(ctx, fmt.Sprintf(config, map[string]int{skirmish.Tag: 3, bot.MobaTag: 6}[game], game))
		}
		if err != nil {
			return nil, err
		}
		match, err := user.Join(ctx, ref, client.JoinOptions{})
		if err != nil {
			return nil, err
		}
		context.AfterFunc(ctx, match.Close)
		b, err := bot.New(match)
		if err != nil {
			return nil, err
		}
		t.golang, ids = append(t.golang, b), append(ids, ref.ID)
	}
	if t.typescript, err = bot.StartTypeScript(ctx, scratch, nodes, ids...); err != nil {
		return nil, err
	}
	t.csharp, err = bot.StartCSharp(ctx, nodes, ids...)
	return t, err
}

func (t *table) each(do func(*bot.Bot)) {
	for _, b := range t.golang {
		do(b)
	}
}

// direct causes each trial at its turn.
func (t *table) direct(node *devserver.Server, log io.Writer) error {
	for _, trial := range []struct {
		turn  uint32
		name  string
		cause func() error
	}{
		{50, "every connection drops", func() error {
			t.each(func(b *bot.Bot) { b.Match.Drop() })
			return errors.Join(t.typescript.Drop(), t.csharp.Drop())
		}},
		{200, "the C# games are corrupted", t.csharp.Corrupt},
		{400, "the TypeScript games are corrupted", t.typescript.Corrupt},
		{600, "the Go games are corrupted", func() error { t.each((*bot.Bot).Corrupt); return nil }},
		{800, "the node shuts down, and the other takes over", func() error { node.Shutdown(); return nil }},
		{Turns, "the checksums are compared", func() error { return nil }},
	} {
		for slices.ContainsFunc(t.golang, func(b *bot.Bot) bool { return b.Turn() < trial.turn }) {
			select {
			case b := <-t.left:
				return fmt.Errorf("a Go player stopped after turn %d: %s", b.Turn(), b.Lost)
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
