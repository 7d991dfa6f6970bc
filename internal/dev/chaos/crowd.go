package chaos

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"sync"
	"time"

	"github.com/douki/douki/client"
	"github.com/douki/douki/internal/dev/bot"
	"github.com/douki/douki/internal/dev/devserver"
	"github.com/douki/douki/internal/dev/nodejs"
)

// patience is how long the players get to recover from a fault, or to finish.
const patience = time.Minute

// crowd is all the players. Those in TypeScript share one process, which takes an order on each line.
type crowd struct {
	bots    []*bot.Bot
	calm    chan struct{}
	playing sync.WaitGroup

	node    *exec.Cmd
	orders  io.WriteCloser
	answers io.Reader
}

func gather(ctx context.Context, nodes [2]*devserver.Server, matches int, scratch string) (*crowd, error) {
	c := &crowd{calm: make(chan struct{})}
	arguments := []string{fmt.Sprint(nodes[0].Port()), fmt.Sprint(nodes[1].Port())}
	for i := range matches {
		config := fmt.Sprintf(`{"preset": %q, "durable": true, "min_players": 4}`, []string{"rts", "moba"}[i/2%2])
		id, err := c.seat(ctx, client.Server{Addresses: []string{nodes[i%2].URL(), nodes[1-i%2].URL()}}, config)
		if err != nil {
			return nil, err
		}
		arguments = append(arguments, id)
	}
	var err error
	if c.node, err = nodejs.Command(ctx, scratch, "test/e2e/crowd.ts", arguments...); err != nil {
		return nil, err
	}
	c.node.Stderr = os.Stderr
	c.orders, _ = c.node.StdinPipe() // These fail only on a command that has started.
	c.answers, _ = c.node.StdoutPipe()
	return c, c.node.Start()
}

// seat makes a match, and fills all its seats but one.
func (c *crowd) seat(ctx context.Context, server client.Server, config string) (matchID string, err error) {
	var ref client.Ref
	for i := range 3 {
		user, err := client.Authenticate(ctx, server, rand.Text())
		if err == nil && i == 0 {
			ref, err = user.Create(ctx, config)
		}
		if err != nil {
			return "", err
		}
		match, err := user.Join(ctx, ref, client.JoinOptions{UDP: i == 2})
		if err != nil {
			return "", err
		}
		context.AfterFunc(ctx, match.Close)
		b, err := bot.New(match)
		if err != nil {
			return "", err
		}
		c.bots = append(c.bots, b)
		c.playing.Go(func() { b.Play(ctx, c.calm) })
	}
	return ref.ID, nil
}

// awaitPlay returns once every Go player has had a turn a second from now, or patience has run out.
func (c *crowd) awaitPlay(ctx context.Context) {
	from := time.Now().Add(time.Second)
	isWaiting := func(b *bot.Bot) bool { return b.LastTurnAt().Before(from) && b.Match.Err() == nil }
	for slices.ContainsFunc(c.bots, isWaiting) && time.Since(from) < patience && ctx.Err() == nil {
		time.Sleep(50 * time.Millisecond)
	}
}

func (c *crowd) dropAll(context.Context) error {
	for _, b := range c.bots {
		b.Match.Drop()
	}
	_, err := fmt.Fprintln(c.orders, "drop")
	return err
}

// disperse lets every op have its turn. It calls giveUp if that takes too long.
func (c *crowd) disperse(giveUp func()) (reports []bot.Report, err error) {
	defer time.AfterFunc(patience, giveUp).Stop()
	close(c.calm)
	_ = c.orders.Close()
	if err = json.NewDecoder(c.answers).Decode(&reports); err != nil {
		err = fmt.Errorf("the TypeScript players gave no report: %w", err)
	}
	_ = c.node.Wait() // Its report says it all.
	c.playing.Wait()
	for _, b := range c.bots {
		reports = append(reports, b.Report)
	}
	return reports, err
}
