package chaos

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/douki/douki/client"
	"github.com/douki/douki/internal/dev/bot"
	"github.com/douki/douki/internal/dev/devserver"
)

// patience is how long the players get to recover from a fault, or to finish.
const patience = time.Minute

// crowd is all the players. Those in TypeScript share one process, and those in C# another.
type crowd struct {
	bots    []*bot.Bot
	hosts   map[string]*client.Client // One player of each match, by its key.
	calm    chan struct{}
	playing sync.WaitGroup
	troupes []*bot.Troupe
}

func gather(ctx context.Context, nodes [2]*devserver.Server, matches int, scratch string) (*crowd, error) {
	c := &crowd{hosts: map[string]*client.Client{}, calm: make(chan struct{})}
	var ids, csharpIDs []string
	for i := range matches {
		// With one in every match, Mono leaves the nodes too little of two cores to keep time.
		players := 4
		if i%10 == 1 || i%10 == 2 {
			players++
		}
		config := fmt.Sprintf(`{"preset": %q, "durable": true, "min_players": %d}`, []string{"rts", "moba"}[i/2%2], players)
		id, err := c.seat(ctx, client.Server{Addresses: []string{nodes[i%2].URL(), nodes[1-i%2].URL()}}, config)
		if err != nil {
			return nil, err
		}
		if ids = append(ids, id); players > 4 {
			csharpIDs = append(csharpIDs, id)
		}
	}
	typescript, err := bot.StartTypeScript(ctx, scratch, nodes, ids...)
	if err != nil {
		return nil, err
	}
	csharp, err := bot.StartCSharp(ctx, nodes, csharpIDs...)
	c.troupes = []*bot.Troupe{typescript, csharp}
	return c, err
}

// seat makes a match, and seats its Go players.
func (c *crowd) seat(ctx context.Context, server client.Server, config string) (matchID string, err error) {
	var ref client.Ref
	for i := range 3 {
		user, err := client.Authenticate(ctx, server, rand.Text())
		if err == nil && i == 0 {
			ref, err = user.Create(ctx, config)
			c.hosts[ref.Key] = user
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

func (c *crowd) dropAll(context.Context) (err error) {
	for _, b := range c.bots {
		b.Match.Drop()
	}
	for _, t := range c.troupes {
		err = errors.Join(err, t.Drop())
	}
	return err
}

// disperse lets every op have its turn. It calls giveUp if that takes too long.
func (c *crowd) disperse(giveUp func()) (reports []bot.Report, err error) {
	defer time.AfterFunc(patience, giveUp).Stop()
	close(c.calm)
	for _, t := range c.troupes {
		t.Calm()
	}
	for _, t := range c.troupes {
		theirs, failure := t.Reports()
		reports, err = append(reports, theirs...), errors.Join(err, failure)
	}
	c.playing.Wait()
	for _, b := range c.bots {
		reports = append(reports, b.Report)
	}
	return reports, err
}
