package main

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/douki/douki/internal/preflight"
)

type configProduction struct {
	Host   string `arg:"" help:"The name or address at which players reach this node, such as play.example.com."`
	Output string `short:"o" default:"production.yml" placeholder:"FILE" help:"Where to save it, or - for standard output; production.yml if not given."`
	Env    string `placeholder:"FILE" help:"Also write the variables of a game's compose.yml and page, usually to .env."`
}

func (cmd configProduction) Run(c *console) error {
	config, err := preflight.Production(cmd.Host)
	if err != nil {
		return err
	}
	if _, err := os.Lstat(cmd.Env); err == nil {
		return fmt.Errorf("%s exists, and may hold the only copy of a database's password; move it, or name another file", cmd.Env)
	}
	if cmd.Output == "-" {
		_, err = c.out.Write(config)
	} else if err = writeSecret(cmd.Output, config); err == nil {
		c.print("Wrote %s. Give clients its socket.server_key, and start Nakama with --config %[1]s.", cmd.Output)
	}
	if err != nil || cmd.Env == "" {
		return err
	}
	var keys struct {
		Socket struct {
			Key string `yaml:"server_key"`
		}
		Runtime struct {
			Key string `yaml:"http_key"`
		}
	}
	if err := yaml.Unmarshal(config, &keys); err != nil {
		return err
	}
	return writeSecret(cmd.Env, fmt.Appendf(nil, "POSTGRES_PASSWORD=%s\nDOUKI_HTTP_KEY=%s\n\n# These two go into the page, where anyone can read them.\nVITE_SERVER=http://%s\nVITE_SERVER_KEY=%s\n",
		rand.Text(), keys.Runtime.Key, net.JoinHostPort(strings.Trim(cmd.Host, "[] \t\r\n"), "7350"), keys.Socket.Key))
}

func writeSecret(path string, text []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists, and may hold the only copy of a server's keys; move it, or name another file with -o", path)
	}
	if err != nil {
		return err
	}
	_, err = file.Write(text)
	return cmp.Or(err, file.Close())
}
