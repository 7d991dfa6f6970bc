package main

import (
	"context"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/douki/douki/client"
	"github.com/douki/douki/wire"
)

const (
	turnsPerSecond = 30

	// headStartTurns go out before the input for turn 1 is sent. Every input is then late, so none
	// waits for its turn, even if the server misses some ticks.
	headStartTurns = 60
)

func matchConfig(players int) string {
	return fmt.Sprintf(`{"preset": "moba", "tick_rate": %d, "min_players": %d, "max_players": %[2]d,
		"lockstep": {"mode": "optimistic", "late_turns": 600, "kick_turns": 600}}`, turnsPerSecond, players)
}

// A table is one match, with a player on each path. They send at the same instants and receive the
// same turns, so they differ in nothing but the path.
type table struct{ socket, doukiSocket, udp player }

type player struct {
	*client.Match
	latencies []time.Duration
}

func (t *table) players() []*player { return []*player{&t.socket, &t.doukiSocket, &t.udp} }

// open starts the match, and returns once it has had its head start.
func (t *table) open(ctx context.Context) error {
	var ref client.Ref
	addresses := map[*player]string{&t.socket: socketPlayerIP, &t.doukiSocket: doukiPlayerIP, &t.udp: udpPlayerIP}
	for _, p := range t.players() {
		user, err := authenticate(ctx, addresses[p])
		if err == nil && ref.ID == "" {
			ref, err = user.Create(ctx, matchConfig(len(addresses)))
		}
		if err != nil {
			return err
		}
		p.Match, err = user.Join(ctx, ref, client.JoinOptions{UDP: p == &t.udp, NakamaSocket: p != &t.doukiSocket, NoReconnect: true, Silence: time.Minute})
		if err != nil {
			return err
		}
	}
	for range headStartTurns {
		for _, p := range t.players() {
			if _, err := client.Await[*wire.Turn](ctx, p.Match); err != nil {
				return err
			}
		}
	}
	if !t.doukiSocket.OnDoukiSocket() {
		return errors.New("a player is not on Douki's socket")
	}
	return nil
}

func authenticate(ctx context.Context, ip string) (*client.Client, error) {
	dialer := &net.Dialer{LocalAddr: &net.TCPAddr{IP: net.ParseIP(ip)}}
	return client.Authenticate(ctx, client.Server{
		Addresses:  []string{fmt.Sprintf("http://%s:%d", serverIP, apiPort)},
		HTTPClient: &http.Client{Transport: &http.Transport{DisableKeepAlives: true}},
		Dial:       dialer.DialContext,
	}, rand.Text())
}

func (t *table) close() {
	for _, p := range t.players() {
		if p.Match != nil {
			p.Close()
		}
	}
}

// An op holds the turn that its input named, and when it was sent.
func makeOp(turn uint32, sent time.Duration) []byte {
	return binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(nil, turn), uint32(sent.Microseconds()))
}

func readOp(op []byte, now time.Duration) (turn uint32, latency time.Duration) {
	elapsed := uint32(now.Microseconds()) - binary.BigEndian.Uint32(op[4:])
	return binary.BigEndian.Uint32(op), time.Duration(elapsed) * time.Microsecond
}

// send gives one input a turn. Its clock loses one turn in all, so that the inputs meet the
// server's tick at every phase equally, and a run does not depend on the phase that it began in.
func (t *table) send(ctx context.Context, inputs int, epoch time.Time) error {
	const turn = time.Second / turnsPerSecond
	ticker := time.NewTicker(turn + turn/time.Duration(inputs))
	defer ticker.Stop()
	players := t.players()
	for n := uint32(1); n <= uint32(inputs); n++ {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-ticker.C:
		}
		players = append(players[1:], players[0]) // None is always first on the wire.
		for _, p := range players {
			if err := p.Send(&wire.Input{Turn: n, Ops: [][]byte{makeOp(n, time.Since(epoch))}}); err != nil {
				return err
			}
		}
	}
	return nil
}

// receive times each of the player's inputs. One that is refused, early or out of order spoils the run.
func (p *player) receive(ctx context.Context, inputs int, epoch time.Time) error {
	for len(p.latencies) < inputs {
		event, err := client.Await[client.Event](ctx, p.Match)
		if err != nil {
			return fmt.Errorf("after %d of %d inputs: %w", len(p.latencies), inputs, err)
		}
		switch event := event.(type) {
		case *wire.Refusal:
			return fmt.Errorf("the server refused a message: %s: %s", event.Code, event.Message)
		case *wire.Turn:
			if err := p.record(event, time.Since(epoch)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *player) record(turn *wire.Turn, now time.Duration) error {
	for _, input := range turn.Inputs {
		if input.Slot != p.Welcome().Slot {
			continue
		}
		for _, op := range input.Ops {
			named, latency := readOp(op, now)
			if want := uint32(len(p.latencies) + 1); named != want {
				return fmt.Errorf("input %d came back in place of input %d", named, want)
			}
			if named >= turn.Turn {
				return fmt.Errorf("input %d was early, as the server has missed too many ticks; run this on an idle machine", named)
			}
			p.latencies = append(p.latencies, latency)
		}
	}
	return nil
}
