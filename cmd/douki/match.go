package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/douki/douki/internal/config"
)

type matchCommands struct {
	List    matchList    `cmd:"" help:"List the matches that run on a server."`
	Inspect matchInspect `cmd:"" help:"Print a match's label and seats, as JSON."`
	End     matchEnd     `cmd:"" help:"End a match for good. Its replay is kept."`
	Remove  matchRemove  `cmd:"" help:"Remove a user from a match, and keep them out of it."`
}

type matchList struct {
	serverFlags
	JSON bool `help:"Print a line of JSON for each match."`
}

type matchFlags struct {
	serverFlags
	Key matchKey `arg:"" help:"The match's key."`
}

type (
	matchInspect struct{ matchFlags }
	matchEnd     struct{ matchFlags }
	matchRemove  struct {
		matchFlags
		User string `arg:"" help:"The user's id."`
	}
)

// admin calls douki_admin, and returns the matches that it touched.
func (s serverFlags) admin(ctx context.Context, action string, key matchKey, userID string) ([]json.RawMessage, error) {
	data, err := s.call(ctx, "douki_admin", map[string]string{"action": action, "key": string(key), "user_id": userID})
	if err != nil {
		return nil, err
	}
	var answer struct{ Matches []json.RawMessage }
	if err := json.Unmarshal(data, &answer); err != nil {
		return nil, fmt.Errorf("the server's answer is not a list of matches: %w", err)
	}
	return answer.Matches, nil
}

func (m matchList) Run(ctx context.Context, c *console) error {
	matches, err := m.admin(ctx, "list", "", "")
	if err != nil {
		return err
	}
	if m.JSON {
		for _, match := range matches {
			c.print("%s", match)
		}
		return nil
	}
	const row = "%-32v  %-7v  %7v  %8v  %9v  %v"
	c.print(row, "KEY", "PHASE", "PLAYERS", "TURN", "AGE", "PRESET")
	for _, data := range matches {
		var match struct {
			Key    string
			Turn   uint32
			AgeSec int `json:"age_sec"`
			Label  struct {
				Preset string
				Status config.Status
			}
		}
		if err := json.Unmarshal(data, &match); err != nil {
			return fmt.Errorf("the server's answer is not a list of matches: %w", err)
		}
		status := match.Label.Status
		c.print(row, match.Key, status.Phase, status.Players, match.Turn, time.Duration(match.AgeSec)*time.Second, match.Label.Preset)
	}
	return nil
}

func (m matchInspect) Run(ctx context.Context, c *console) error {
	matches, err := m.admin(ctx, "inspect", m.Key, "")
	for _, match := range matches {
		var indented bytes.Buffer
		if err := json.Indent(&indented, match, "", "  "); err != nil {
			return err
		}
		for line := range strings.SplitSeq(indented.String(), "\n") {
			c.print("%s", line)
		}
	}
	return err
}

func (m matchEnd) Run(ctx context.Context, c *console) error {
	_, err := m.admin(ctx, "end", m.Key, "")
	if err == nil {
		c.print("Ended match %s.", m.Key)
	}
	return err
}

func (m matchRemove) Run(ctx context.Context, c *console) error {
	_, err := m.admin(ctx, "remove", m.Key, m.User)
	if err == nil {
		c.print("Removed %s from match %s.", m.User, m.Key)
	}
	return err
}
