package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/douki/douki/internal/studio"
)

type publishCommand struct {
	serverFlags
	Version string        `arg:"" optional:"" help:"A registered version, or its first characters. By default, that of the game in this folder."`
	Back    bool          `xor:"action" help:"Go back to the version that was active before."`
	List    bool          `xor:"action" help:"Show the versions, and change nothing."`
	Game    string        `placeholder:"NAME" help:"Which game, if the server has several."`
	Wait    time.Duration `default:"15s" placeholder:"TIME" help:"How long to wait for a worker of that version; ${default} if not given."`
	Force   bool          `help:"Activate it even if it has no worker."`
}

func (cmd publishCommand) Run(ctx context.Context, c *console) error {
	if cmd.Version != "" && (cmd.Back || cmd.List) {
		return errors.New("a version does not go with --back or --list")
	}
	node, err := cmd.studioNode()
	if err != nil {
		return err
	}
	known, err := node.Publish(ctx, studio.Request{Action: "list"})
	if err != nil {
		return err
	}
	if cmd.List {
		printVersions(c, known)
		return nil
	}
	wanted, err := cmd.choose(ctx, c, node, known)
	if err != nil {
		return err
	}
	if known.Game(wanted.Game).Active == wanted.ID {
		c.print("%s is already active.", wanted)
		return nil
	}
	if !cmd.Force {
		if err := cmd.awaitWorker(ctx, node, known, wanted); err != nil {
			return err
		}
	}
	request := studio.Request{Action: "activate", Game: wanted.Game, Version: wanted.ID}
	if cmd.Back {
		request = studio.Request{Action: "back", Game: wanted.Game}
	}
	if known, err = node.Publish(ctx, request); err == nil {
		c.print("%s %s is active.", wanted.Game, known.Game(wanted.Game).Active)
	}
	return err
}

func (cmd publishCommand) choose(ctx context.Context, c *console, node studio.Node, known studio.Catalogue) (studio.Version, error) {
	if cmd.Version == "" && !cmd.Back {
		game, err := openGame(c)
		if errors.Is(err, studio.ErrNoGame) || cmd.Game != "" {
			return studio.Version{}, errors.New("name a version, which --list shows, or run this in the game's folder with no --game")
		} else if err != nil {
			return studio.Version{}, err
		}
		defer game.Close()
		return game.Version(ctx, node)
	}
	var fitting []studio.Version
	for _, game := range known.Games {
		if cmd.Game != "" && !strings.EqualFold(strings.TrimSpace(cmd.Game), game.Name) {
			continue
		}
		for _, v := range game.Versions {
			if cmd.Back && v.Version == game.Previous || !cmd.Back && strings.HasPrefix(v.Version, strings.ToLower(strings.TrimSpace(cmd.Version))) {
				fitting = append(fitting, studio.Version{Game: game.Name, ID: v.Version})
			}
		}
	}
	switch {
	case len(fitting) == 1:
		return fitting[0], nil
	case len(fitting) > 1:
		return studio.Version{}, fmt.Errorf("that could mean %s or %s; give --game, or more of the version", fitting[0], fitting[1])
	case cmd.Back:
		return studio.Version{}, errors.New("there is no version to go back to; --list shows them")
	}
	return studio.Version{}, fmt.Errorf("no worker has registered a version %.80q; --list shows them", cmd.Version)
}

// awaitWorker keeps new matches from waiting for rules that nobody runs.
func (cmd publishCommand) awaitWorker(ctx context.Context, node studio.Node, known studio.Catalogue, v studio.Version) (err error) {
	isServed := func(r studio.Registered) bool { return r.Version == v.ID && r.Workers > 0 }
	for deadline := time.Now().Add(cmd.Wait); err == nil && !slices.ContainsFunc(known.Game(v.Game).Versions, isServed); {
		if time.Now().After(deadline) {
			return verdict{fmt.Errorf("this node has no worker of %s, so nothing was changed; start one, or give --force", v)}
		}
		time.Sleep(500 * time.Millisecond) // By then the node has seen that the process which told us the version has gone.
		known, err = node.Publish(ctx, studio.Request{Action: "list"})
	}
	return err
}

func printVersions(c *console, known studio.Catalogue) {
	if len(known.Games) == 0 {
		c.note("no worker has registered a game")
	}
	for _, game := range known.Games {
		for _, v := range game.Versions {
			role := map[string]string{game.Previous: "  previous", game.Active: "  active"}[v.Version]
			if v.InUse && v.Version != game.Active {
				role += "  in use"
			}
			c.print("%s %s  %s  %s%s", game.Name, v.Version, v.RegisteredAt.UTC().Format(time.RFC3339), count(v.Workers, "worker"), role)
		}
	}
}
