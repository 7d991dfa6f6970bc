package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"github.com/douki/douki/internal/config"
	"github.com/douki/douki/internal/config/operator"
	"github.com/douki/douki/internal/config/parser"
)

// maxConfigFileBytes is far more than any config may have. It only keeps a wrong file out of memory.
const maxConfigFileBytes = 4 << 20

type configCommands struct {
	Check      configCheck      `cmd:"" help:"Check a match config, and print the label that it gives."`
	Production configProduction `cmd:"" help:"Write a Nakama config for real players, with fresh keys."`
}

type configCheck struct {
	Config  string `arg:"" default:"-" help:"A JSON object, the name of a file that holds one, or - for standard input, which is the default."`
	Presets string `env:"DOUKI_PRESETS" placeholder:"FILE" help:"A YAML or JSON file of more presets, which is checked too."`
	Maps    string `env:"DOUKI_MAPS" placeholder:"FOLDER" help:"A folder of maps, whose sizes are the default bounds."`
	Client  bool   `help:"Allow only what a client may send when DOUKI_CLIENT_CONFIG is presets."`
}

func (cmd configCheck) Run(c *console) error {
	presets, err := cmd.presets()
	if err == nil && cmd.Maps != "" {
		presets, err = withMaps(presets, cmd.Maps)
	}
	if err != nil {
		return err
	}
	text, err := cmd.text(c)
	if err != nil {
		return err
	}
	if len(bytes.TrimSpace(text)) == 0 {
		c.note("warning: the config is empty, which means the defaults")
	}
	parse := presets.Parse
	if cmd.Client {
		parse = presets.ParseRestricted
	}
	match, err := parse(text)
	if err != nil {
		if isPresetsFile(cmd.Config) {
			err = fmt.Errorf("%s holds presets, not one match's config; check it with --presets", cmd.Config)
		}
		return verdict{err}
	}
	if closed := (&operator.Settings{Presets: presets}).CheckOpen(match.Preset); cmd.Client && closed != nil {
		c.note("warning: %v", closed)
	}
	status := config.Status{Phase: config.Lobby}
	if len(match.Invited) == 0 {
		status.FreeSeats = match.MaxPlayers
	}
	c.print("%s", match.Label(strings.Repeat("0", 32), status))
	return nil
}

func isPresetsFile(path string) bool {
	presets, err := parser.LoadPresets(path)
	return err == nil && presets.HasOwn()
}

func (cmd configCheck) presets() (parser.Presets, error) {
	if cmd.Presets == "" {
		return parser.BuiltinPresets(), nil
	}
	presets, err := parser.LoadPresets(cmd.Presets)
	if _, unreadable := errors.AsType[*fs.PathError](err); err != nil && !unreadable {
		err = verdict{err}
	}
	return presets, err
}

func (cmd configCheck) text(c *console) ([]byte, error) {
	if bare := strings.TrimLeft(cmd.Config, "\ufeff \t\r\n"); bare == "" || bare[0] == '{' {
		return []byte(cmd.Config), nil
	}
	file, err := c.open(cmd.Config)
	if err != nil {
		return nil, fmt.Errorf(`%w; give a file, or a JSON object such as '{"preset": "rts"}'`, err)
	}
	defer func() { _ = file.Close() }()
	text, err := io.ReadAll(io.LimitReader(file, maxConfigFileBytes+1))
	if len(text) > maxConfigFileBytes {
		return nil, verdict{fmt.Errorf("%s is too large to be a config", cmd.Config)}
	}
	return text, err
}
