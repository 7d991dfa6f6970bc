package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/douki/douki/internal/config"
	"github.com/douki/douki/internal/vitals"
)

type matchCommands struct {
	List       matchList       `cmd:"" help:"List the matches that run on a server, the zones that sleep, and the end calls and effects that are failing."`
	Inspect    matchInspect    `cmd:"" help:"Print a match's label, tick time and players' figures, as JSON."`
	End        matchEnd        `cmd:"" help:"End a match for good. Its replay is kept."`
	Remove     matchRemove     `cmd:"" help:"Remove a user from a match, and keep them out of it."`
	Ban        matchBan        `cmd:"" help:"Ban a user's account, which removes them from every match."`
	Revoke     matchRevoke     `cmd:"" help:"Make the token of a shared replay stop working."`
	Void       matchVoid       `cmd:"" help:"Take back what an ended match did to the ratings."`
	Erase      matchErase      `cmd:"" help:"Take a user's id and name out of every match, and delete their character."`
	Post       matchPost       `cmd:"" help:"Post a message to a match's rules, and print their reply."`
	Drain      matchDrain      `cmd:"" help:"Have a server take no new match, and hand its durable ones over."`
	Character  matchCharacter  `cmd:"" help:"Print where a user's character is, as JSON."`
	Move       matchMove       `cmd:"" help:"Move a user's character to a zone."`
	Mail       matchMail       `cmd:"" help:"Send mail to a user's character or to a zone."`
	DeleteZone matchDeleteZone `cmd:"" help:"Delete a zone that is asleep. Its characters stay."`
}

type matchList struct {
	serverFlags
	JSON bool `help:"Print a line of JSON for each match."`
	All  bool `help:"Also list those of the other nodes that share its database."`
}

type matchFlags struct {
	serverFlags
	Key matchKey `arg:"" help:"The match's key."`
}

type (
	matchInspect struct {
		matchFlags
		History []uint32 `placeholder:"SLOT" help:"Add the last minutes of these players' figures, and of the tick time."`
	}
	matchVoid   struct{ matchFlags }
	matchRevoke struct{ matchFlags }
	matchBan    struct {
		serverFlags
		User string `arg:"" help:"The user's id."`
		Undo bool   `help:"Lift the ban."`
	}
	matchEnd struct {
		matchFlags
		Result *string `placeholder:"TEXT" help:"End it as finished, with this result."`
	}
	matchRemove struct {
		matchFlags
		User string `arg:"" help:"The user's id."`
	}
	matchPost struct {
		matchFlags
		Message string `arg:"" help:"The text to post."`
	}
	matchDrain struct {
		serverFlags
		Undo bool `help:"Take new matches again."`
	}
	matchDeleteZone struct {
		serverFlags
		Zone string `arg:"" help:"The zone's name."`
	}
	matchErase struct {
		serverFlags
		User string `arg:"" help:"The user's id."`
	}
)

type adminRequest struct {
	Action   string   `json:"action"`
	Key      matchKey `json:"key"`
	UserID   string   `json:"user_id"`
	Result   []byte   `json:"result"`
	Data     []byte   `json:"data,omitempty"`
	Zone     string   `json:"zone,omitempty"`
	Preset   string   `json:"preset,omitempty"`
	ID       string   `json:"id,omitempty"`
	History  []uint32 `json:"history,omitempty"`
	AllNodes bool     `json:"all_nodes,omitempty"`
}

type adminAnswer struct {
	Matches        []json.RawMessage
	Reply          []byte
	Unheard        []string
	Erased         struct{ Matches int }
	Voided         struct{ Players int }
	FailingCalls   failing  `json:"failing_end_calls"`
	FailingEffects failing  `json:"failing_effects"`
	Sleeping       sleeping `json:"sleeping_zones"`
	Character      json.RawMessage
}

type failing struct {
	Count int
	Worst []struct {
		Key, Target string
		Failures    int
		LastError   string `json:"last_error"`
	}
}

func (f failing) print(c *console, what string) {
	if f.Count > 0 {
		c.print("")
		c.print("%s that are failing: %d", what, f.Count)
	}
	for _, call := range f.Worst {
		c.print("%s  %s, failures: %d  %s", call.Key, call.Target, call.Failures, call.LastError)
	}
}

func (s serverFlags) admin(ctx context.Context, request adminRequest) (answer adminAnswer, _ error) {
	data, err := s.call(ctx, "douki_admin", request)
	if err != nil {
		return answer, err
	}
	if err := json.Unmarshal(data, &answer); err != nil {
		return answer, fmt.Errorf("the server's answer is not a list of matches: %w", err)
	}
	return answer, nil
}

func (m matchList) Run(ctx context.Context, c *console) error {
	answer, err := m.admin(ctx, adminRequest{Action: "list", AllNodes: m.All})
	if err != nil {
		return err
	}
	matches := answer.Matches
	if m.JSON {
		for _, match := range matches {
			c.print("%s", match)
		}
		return answer.unheard()
	}
	row := func(node, preset string, cells ...any) {
		if m.All {
			preset = fmt.Sprintf("%-12s  %s", preset, node)
		}
		c.print("%-32v  %-7v  %7v  %8v  %9v  %v", append(cells, preset)...)
	}
	row("NODE", "PRESET", "KEY", "PHASE", "PLAYERS", "TURN", "AGE")
	for _, data := range matches {
		var match struct {
			Key, Address string
			Turn         uint32
			AgeSec       int `json:"age_sec"`
			Label        struct {
				Preset string
				Status config.Status
			}
		}
		if err := json.Unmarshal(data, &match); err != nil {
			return fmt.Errorf("the server's answer is not a list of matches: %w", err)
		}
		status := match.Label.Status
		row(match.Address, match.Label.Preset, match.Key, status.Phase, status.Players, match.Turn, time.Duration(match.AgeSec)*time.Second)
	}
	answer.Sleeping.print(c)
	answer.FailingCalls.print(c, "End calls")
	answer.FailingEffects.print(c, "Effects and mail")
	return answer.unheard()
}

func (a adminAnswer) unheard() error {
	if len(a.Unheard) > 0 {
		return fmt.Errorf("these nodes did not answer: %s", strings.Join(a.Unheard, ", "))
	}
	return nil
}

func (m matchPost) Run(ctx context.Context, c *console) error {
	answer, err := m.admin(ctx, adminRequest{Action: "post", Key: m.Key, Data: []byte(m.Message)})
	if err == nil {
		c.print("%s", answer.Reply)
	}
	return err
}

func (m matchDrain) Run(ctx context.Context, c *console) error {
	action, said := "drain", "The server takes no new matches. It is empty once `douki match list` shows none."
	if m.Undo {
		action, said = "undrain", "The server takes new matches."
	}
	_, err := m.admin(ctx, adminRequest{Action: action})
	if err == nil {
		c.print("%s", said)
	}
	return err
}

func (m matchDeleteZone) Run(ctx context.Context, c *console) error {
	_, err := m.admin(ctx, adminRequest{Action: "delete_zone", Zone: m.Zone})
	if err == nil {
		c.print("Deleted zone %s.", m.Zone)
	}
	return err
}

func (a adminAnswer) isMeasuring() bool {
	var match struct{ Measuring bool }
	return len(a.Matches) > 0 && json.Unmarshal(a.Matches[0], &match) == nil && match.Measuring
}

func (m matchInspect) Run(ctx context.Context, c *console) error {
	request := adminRequest{Action: "inspect", Key: m.Key, History: m.History}
	answer, err := m.admin(ctx, request)
	// A match measures round trips and its rules only from the first look.
	for until := time.Now().Add(2 * vitals.Period); err == nil && answer.isMeasuring() && time.Now().Before(until); {
		time.Sleep(vitals.Period / 8)
		if later, err := m.admin(ctx, request); err == nil { // The match may have ended meanwhile.
			answer = later
		}
	}
	for _, match := range answer.Matches {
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
	request := adminRequest{Action: "end", Key: m.Key}
	if m.Result != nil {
		request.Result = append([]byte{}, *m.Result...)
	}
	_, err := m.admin(ctx, request)
	if err == nil {
		c.print("Ended match %s.", m.Key)
	}
	return err
}

func (m matchRemove) Run(ctx context.Context, c *console) error {
	_, err := m.admin(ctx, adminRequest{Action: "remove", Key: m.Key, UserID: m.User})
	if err == nil {
		c.print("Removed %s from match %s.", m.User, m.Key)
	}
	return err
}

func (m matchBan) Run(ctx context.Context, c *console) error {
	action, said := "ban", "Banned %s."
	if m.Undo {
		action, said = "unban", "%s is not banned."
	}
	_, err := m.admin(ctx, adminRequest{Action: action, UserID: m.User})
	if err == nil {
		c.print(said, m.User)
	}
	return err
}

func (m matchRevoke) Run(ctx context.Context, c *console) error {
	_, err := m.admin(ctx, adminRequest{Action: "revoke", Key: m.Key})
	if err == nil {
		c.print("The replay of match %s is not shared.", m.Key)
	}
	return err
}

func (m matchVoid) Run(ctx context.Context, c *console) error {
	answer, err := m.admin(ctx, adminRequest{Action: "void", Key: m.Key})
	if err == nil {
		c.print("Voided match %s. Ratings that changed: %d.", m.Key, answer.Voided.Players)
	}
	return err
}

func (m matchErase) Run(ctx context.Context, c *console) error {
	answer, err := m.admin(ctx, adminRequest{Action: "erase", UserID: m.User})
	if err != nil {
		return err
	}
	c.print("The user is erased. Stored matches that named them: %d.", answer.Erased.Matches)
	return nil
}
