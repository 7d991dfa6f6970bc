package main

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/douki/douki/client"
	"github.com/douki/douki/internal/dev/toy"
	"github.com/douki/douki/rng"
	"github.com/douki/douki/sync/smooth"
	"github.com/douki/douki/wire"
)

const (
	frameInterval = time.Second / 60
	// stride is how far a bot walks in a turn, within the preset's 500 units a second.
	stride        = 20
	narratedTurns = 6
)

var orders = []string{"build", "gather", "attack", "retreat"}

// bot gives seeded orders and walks. The one in slot 1 tells what it sees.
type bot struct {
	match    *client.Match
	runner   *client.Runner
	slot     uint32
	dice     *rng.Stream
	self     *wire.Entity // Nil until the first World.
	checksum uint32
	err      error
}

func join(ctx context.Context, user *client.Client, ref client.Ref) (*bot, error) {
	match, err := user.Join(ctx, ref, client.JoinOptions{})
	if err != nil {
		return nil, err
	}
	b := &bot{match: match, slot: match.Welcome().Slot}
	if b.runner, err = client.NewRunner(match, b.begin, client.RunnerOptions{Confirmed: b.afterTurn}); err != nil {
		match.Close()
		return nil, err
	}
	return b, nil
}

func (b *bot) begin(start *wire.Start) smooth.Game {
	b.dice = rng.NewStream(start.Seed, b.slot)
	b.narrate("match %s: seed %d, %d players", b.match.Welcome().Key, start.Seed, len(start.Players))
	return toy.New(start, 0)
}

func (b *bot) play(ctx context.Context) error {
	frames := time.Tick(frameInterval)
	for began := time.Now(); b.err == nil && b.runner.Progress().Confirmed < lastTurn; <-frames {
		events, err := b.runner.Update(time.Since(began))
		b.fail(err)
		b.fail(ctx.Err())
		for _, event := range events {
			b.see(event)
		}
	}
	return b.err
}

func (b *bot) afterTurn(turn *wire.Turn, state []byte) {
	if turn.Turn <= narratedTurns || turn.Turn%10 == 0 {
		b.narrate("turn %d: %s", turn.Turn, describe(turn))
	}
	if turn.Turn == lastTurn {
		b.checksum = toy.Checksum(state)
	}
	if b.dice.Chance(2, 3) {
		b.fail(b.runner.Queue([]byte(orders[b.dice.Below(uint32(len(orders)))])))
	}
	if b.self != nil {
		outwards := stride * (int32(b.slot) - 2)
		if turn.Turn > lastTurn/2 {
			outwards = -outwards
		}
		b.self.X += outwards
		b.fail(b.match.Send(&wire.Move{Seq: turn.Turn, X: b.self.X, Y: b.self.Y}))
	}
}

func (b *bot) see(event client.Event) {
	switch e := event.(type) {
	case *wire.World:
		for _, id := range e.Left {
			b.narrate("tick %d: leave: entity %d is out of bot 1's sight", e.Tick, id)
		}
		for _, entity := range e.Entered {
			b.narrate("tick %d: enter: bot 1 sees entity %d at (%d, %d)", e.Tick, entity.Id, entity.X, entity.Y)
			if entity.Slot == b.slot {
				b.self = entity
			}
		}
	case *wire.Correction:
		b.self.X = e.X
	case *wire.Desync:
		b.fail(fmt.Errorf("the checksums of turn %d differ", e.Turn))
	case *wire.End:
		b.fail(fmt.Errorf("the match ended early: %s", e.Reason))
	case client.Status:
		b.fail(e.Err)
	}
}

func (b *bot) fail(err error) {
	if err != nil && b.err == nil {
		b.err = fmt.Errorf("bot %d: %w", b.slot, err)
	}
}

func (b *bot) narrate(format string, args ...any) {
	if b.slot == 1 {
		out.Printf(format, args...)
	}
}

func describe(turn *wire.Turn) string {
	if len(turn.Inputs) == 0 {
		return "no ops"
	}
	var parts []string
	for _, input := range turn.Inputs {
		parts = append(parts, fmt.Sprintf("bot %d %s", input.Slot, input.Ops))
	}
	return strings.Join(parts, ", ")
}
