package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/douki/douki/internal/studio"
)

type devCommand struct {
	Port    int    `default:"7350" placeholder:"PORT" help:"The API port of the server that it starts; ${default} if not given."`
	Server  string `placeholder:"URL" help:"A running server to use instead."`
	HTTPKey string `env:"DOUKI_HTTP_KEY" name:"http-key" placeholder:"KEY" help:"That server's runtime.http_key; Nakama's default if not given."`
	Inspect bool   `help:"Let a debugger attach to TypeScript rules, on port 9229."`
	Fresh   bool   `help:"Start with an empty database."`
	Docker  bool   `help:"Start the server through Docker Compose, as on macOS and Windows."`
}

func (cmd devCommand) Run(ctx context.Context, c *console) error {
	server := serverFlags{Server: fmt.Sprint("http://127.0.0.1:", cmd.Port)}
	switch {
	case cmd.Port < 3 || cmd.Port > 65528:
		return fmt.Errorf("--port: %d leaves no room for its neighbours; use one from 3 to 65528", cmd.Port)
	case cmd.Server != "" && (cmd.Fresh || cmd.Docker):
		return errors.New("--fresh and --docker are for a server that douki dev starts, so they do not go with --server")
	case cmd.Server != "":
		server = serverFlags{Server: cmd.Server, HTTPKey: cmd.HTTPKey}
	}
	node, err := server.studioNode()
	if err != nil {
		return err
	}
	game, err := openGame(c)
	if err != nil {
		return err
	}
	defer game.Close()
	return game.Dev(ctx, studio.DevOptions{Node: node, Remote: cmd.Server != "", Port: cmd.Port, Docker: cmd.Docker, Fresh: cmd.Fresh, Inspect: cmd.Inspect})
}

func (s serverFlags) studioNode() (studio.Node, error) {
	address, err := s.address()
	return studio.Node{URL: address, HTTPKey: cmp.Or(strings.TrimSpace(s.HTTPKey), defaultHTTPKey), Call: s.call}, err
}

func openGame(c *console) (*studio.Game, error) {
	var printing sync.Mutex
	game := &studio.Game{
		Generate: func(folder string, languages ...string) error {
			return generateCommand{File: "game.proto", Out: folder, Language: languages}.Run()
		},
		Print: func(format string, args ...any) {
			printing.Lock()
			defer printing.Unlock()
			for line := range strings.SplitSeq(strings.ReplaceAll(fmt.Sprintf(format, args...), "\r", ""), "\n") {
				c.print("%s", strings.ReplaceAll(line, "\t", "    "))
			}
		},
	}
	return game, game.Open()
}
