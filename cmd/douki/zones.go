package main

import (
	"context"
	"time"
)

type (
	matchCharacter struct {
		serverFlags
		User string `arg:"" help:"The user's id."`
	}
	matchMove struct {
		serverFlags
		User   string `arg:"" help:"The user's id."`
		Preset string `arg:"" help:"The preset of the zone."`
		Zone   string `help:"The zone's name, if it is not the preset's."`
	}
	matchMail struct {
		serverFlags
		User    string `xor:"to" required:"" help:"The id of the user whose character gets it."`
		Zone    string `xor:"to" required:"" help:"The zone that gets it."`
		ID      string `help:"Any text. Mail with the same id is sent only once."`
		Message string `arg:"" help:"The text to send."`
	}
)

func (m matchCharacter) Run(ctx context.Context, c *console) error {
	answer, err := m.admin(ctx, adminRequest{Action: "character", UserID: m.User})
	if err == nil {
		c.print("%s", answer.Character)
	}
	return err
}

func (m matchMove) Run(ctx context.Context, c *console) error {
	answer, err := m.admin(ctx, adminRequest{Action: "move", UserID: m.User, Preset: m.Preset, Zone: m.Zone})
	if err == nil {
		c.print("%s", answer.Character)
	}
	return err
}

func (m matchMail) Run(ctx context.Context, c *console) error {
	_, err := m.admin(ctx, adminRequest{Action: "mail", UserID: m.User, Zone: m.Zone, ID: m.ID, Data: []byte(m.Message)})
	if err == nil {
		c.print("The mail is stored, and arrives once.")
	}
	return err
}

type sleeping struct {
	Count  int
	Latest []struct {
		Zone, Key, Preset string
		Since             time.Time
		Characters        int
	}
}

func (s sleeping) print(c *console) {
	if s.Count > 0 {
		c.print("")
		c.print("Zones that are asleep: %d", s.Count)
	}
	for _, z := range s.Latest {
		c.print("%s  %s, preset: %s, characters: %d, since %s", z.Key, z.Zone, z.Preset, z.Characters, z.Since.UTC().Format(time.RFC3339))
	}
}
