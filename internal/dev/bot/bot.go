// Package bot plays the toy game, or skirmish or the MOBA if the match is tagged so, with the real client on its default options.
// It accounts for every op. client/js/test/e2e/crowd.ts does the same in TypeScript, and csharp/Bot.cs in C#.
package bot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/douki/douki/client"
	"github.com/douki/douki/examples/moba"
	"github.com/douki/douki/internal/dev/skirmish"
	"github.com/douki/douki/internal/dev/toy"
	"github.com/douki/douki/sync/smooth"
	"github.com/douki/douki/wire"
)

const (
	frameInterval = 33 * time.Millisecond
	opInterval    = 250 * time.Millisecond
	// A longer wait for a turn is reported as a Pause.
	pauseFrom = 200 * time.Millisecond
	// The manual gives an op 5 s, which the runner counts from the frame before.
	staleAfter = 5*time.Second - frameInterval
)

// Report is what one player saw.
type Report struct {
	Key string `json:"key"`
	// Client is "Go", "TypeScript" or "C#".
	Client string `json:"-"`
	// Lost says why the client gave up, or never came back.
	Lost string `json:"lost"`
	// Applied has an entry for each op that was queued: how many turns held it.
	Applied []int `json:"applied"`
	// Dropped counts the ops that the runner gave up on, and told the game of.
	Dropped int `json:"dropped"`
	// Stale counts those of them that expired, and had indeed waited for staleAfter. Only Go reports it.
	Stale int `json:"-"`
	// Checksums are those of the states after each turn.
	Checksums []uint32 `json:"checksums"`
	Desyncs   int      `json:"desyncs"`
	Pauses    []Pause  `json:"pauses"`
	// Reconnects counts the times that the client came back, and Repairs those that the game was put right.
	Reconnects int `json:"reconnects"`
	Repairs    int `json:"repairs"`
	// UDPTurns counts the turns that were played while the match was on UDP, and LastUDPTurn is the newest. Only C# reports them.
	UDPTurns    int `json:"udp_turns"`
	LastUDPTurn int `json:"last_udp_turn"`
}

// Pause is a wait between two turns.
type Pause struct {
	FromUnixMS int64 `json:"from"`
	MS         int64 `json:"ms"`
}

type game interface {
	smooth.Game
	Corrupt()
}

// MobaTag is in the label of a match in which bots play examples/moba.
const MobaTag = "moba_example"

type mobaGame struct{ *moba.Game }

func (g mobaGame) Corrupt() { g.LastID++ }

// Bot is one player.
type Bot struct {
	Report
	Match *client.Match

	runner *client.Runner
	began  time.Time
	turnAt atomic.Int64
	slots  map[uint32]bool
	result []byte
	end    *wire.End
	// queuedAt is in the order of Applied.
	queuedAt []time.Time

	game      game
	turn      atomic.Uint32
	corrupt   atomic.Bool
	corrupted bool // So a repair may play turns again, or skip to a snapshot.
}

// New takes over a match.
func New(match *client.Match) (b *Bot, err error) {
	b = &Bot{Report: Report{Key: match.Welcome().Key, Client: "Go"}, Match: match, began: time.Now(), slots: map[uint32]bool{}}
	begin := func(start *wire.Start) smooth.Game {
		if b.game = toy.New(start, 0); strings.Contains(match.Welcome().Label, skirmish.Tag) {
			b.game = skirmish.New(start)
		} else if strings.Contains(match.Welcome().Label, MobaTag) {
			b.game = mobaGame{moba.New()}
		}
		return b.game
	}
	b.runner, err = client.NewRunner(match, begin, client.RunnerOptions{Confirmed: b.confirmed})
	return b, err
}

// LastTurnAt is when the newest turn was played. Any goroutine may ask.
func (b *Bot) LastTurnAt() time.Time { return time.UnixMilli(b.turnAt.Load()) }

// Turn is the one that was played last. Any goroutine may ask.
func (b *Bot) Turn() uint32 { return b.turn.Load() }

// Corrupt changes the game's state before the next frame, as a bug would. Any goroutine may call it.
func (b *Bot) Corrupt() { b.corrupt.Store(true) }

func (b *Bot) confirmed(turn *wire.Turn, state []byte) {
	b.turn.Store(turn.Turn)
	if b.corrupted && int(turn.Turn) <= len(b.Checksums) {
		b.Checksums[turn.Turn-1] = toy.Checksum(state)
		return
	}
	for b.corrupted && len(b.Checksums)+1 < int(turn.Turn) {
		b.Checksums = append(b.Checksums, 0)
	}
	now := time.Now().UnixMilli()
	if last := b.turnAt.Swap(now); last != 0 && now-last > pauseFrom.Milliseconds() {
		b.Pauses = append(b.Pauses, Pause{last, now - last})
	}
	b.Checksums = append(b.Checksums, toy.Checksum(state))
	for _, input := range turn.Inputs {
		for _, op := range input.Ops {
			if number, err := strconv.Atoi(string(op)); err == nil && b.slots[input.Slot] {
				b.Applied[number]++
			}
		}
	}
	if b.result == nil && toy.Has(turn, toy.Finish) {
		b.result = state
	}
}

func (b *Bot) dropped(e *client.Dropped) {
	b.Dropped += len(e.Ops)
	for _, op := range e.Ops {
		if number, err := strconv.Atoi(string(op)); err == nil && errors.Is(e.Err, client.ErrExpired) && time.Since(b.queuedAt[number]) >= staleAfter {
			b.Stale++
		}
	}
}

// Play sends ops until calm is closed, and then plays on until they have all had their turn.
func (b *Bot) Play(ctx context.Context, calm <-chan struct{}) {
	var nextOp time.Time
	b.playUntil(ctx, func() bool {
		select {
		case <-calm:
			return true
		default:
		}
		if time.Now().After(nextOp) && len(b.Checksums) > 0 && b.runner.Queue(fmt.Append(nil, len(b.Applied))) == nil {
			switch b.game.(type) { // There was room a moment ago.
			case *skirmish.Game:
				_ = b.runner.Queue(skirmish.Order(len(b.Applied)))
			case mobaGame:
				_ = b.runner.Queue(moba.BotOp(b.Match.Welcome().Slot, int32(len(b.Applied))))
			}
			b.Applied, b.queuedAt, nextOp = append(b.Applied, 0), append(b.queuedAt, time.Now()), time.Now().Add(opInterval)
		}
		return false
	})
	const turnsForTheLastOp = 40
	last := len(b.Checksums) + int(b.runner.Progress().Behind) + turnsForTheLastOp
	b.playUntil(ctx, func() bool { return len(b.Checksums) >= last })
}

// Finish ends a match that has a toy.Referee. It gives the server's End, and the result by this player's own game.
func (b *Bot) Finish(ctx context.Context) (end *wire.End, result []byte) {
	_ = b.runner.Queue([]byte(toy.Finish)) // Another player's may have ended it.
	b.playUntil(ctx, func() bool { return b.end != nil })
	return b.end, b.result
}

func (b *Bot) playUntil(ctx context.Context, done func() bool) {
	for ; b.Lost == "" && !done(); time.Sleep(frameInterval) {
		b.slots[b.Match.Welcome().Slot] = true
		if b.game != nil && b.corrupt.Swap(false) {
			b.game.Corrupt()
			b.corrupted = true
		}
		events, err := b.runner.Update(time.Since(b.began))
		for _, event := range events {
			switch e := event.(type) {
			case *client.Dropped:
				b.dropped(e)
			case *wire.Desync:
				b.Desyncs++
			case *client.Repair:
				if e.Outcome == client.Repaired {
					b.Repairs++
				}
			case *wire.End:
				b.end = e
			case client.Status:
				switch e.State {
				case client.Connected:
					b.Reconnects++
				case client.Closed:
					err = cmp.Or(e.Err, client.ErrEnded)
				}
			}
		}
		if err = cmp.Or(err, ctx.Err()); err != nil {
			b.Lost = err.Error()
		}
	}
}
