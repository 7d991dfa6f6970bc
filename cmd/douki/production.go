package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/douki/douki/internal/preflight"
)

type configProduction struct {
	Host   string `arg:"" help:"The name or address at which players reach this node, such as play.example.com."`
	Output string `short:"o" default:"production.yml" placeholder:"FILE" help:"Where to save it, or - for standard output; production.yml if not given."`
}

func (cmd configProduction) Run(c *console) error {
	config, err := preflight.Production(cmd.Host)
	if err != nil {
		return err
	}
	if cmd.Output == "-" {
		_, err = c.out.Write(config)
		return err
	}
	file, err := os.OpenFile(cmd.Output, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists, and may hold the only copy of a server's keys; move it, or name another file with -o", cmd.Output)
	}
	if err != nil {
		return err
	}
	_, err = file.Write(config)
	if err = cmp.Or(err, file.Close()); err == nil {
		c.print("Wrote %s. Give clients its socket.server_key, and start Nakama with --config %[1]s.", cmd.Output)
	}
	return err
}
