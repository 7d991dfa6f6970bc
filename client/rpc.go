package client

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"time"

	"github.com/douki/douki/internal/nakama"
	"github.com/douki/douki/sync/walls"
)

// Ref names a match. The Client that got it also remembers which node runs it.
type Ref struct {
	ID  string `json:"match_id"` // Nakama's id, which lasts as long as the server process.
	Key string `json:"key"`      // Douki's, which lasts for ever. Joining does not need it.
}

// Create makes a match from a config in JSON, such as `{"preset": "rts"}`.
func (c *Client) Create(ctx context.Context, config string) (Ref, error) {
	return c.locate(ctx, "douki_create", []byte(config), nakama.Repeatable)
}

// Find gives an open match with an equal config, or a new one, and holds a seat for 10 s.
// With `"any_node": true` in the config, it may be on any node.
func (c *Client) Find(ctx context.Context, config string) (Ref, error) {
	return c.locate(ctx, "douki_find", []byte(config), nakama.Repeatable)
}

// Resume finds a match that the user plays in, reviving a durable one whose server stopped.
// Its error is [ErrGone] or [ErrEnded] when trying again cannot help.
func (c *Client) Resume(ctx context.Context, key string) (Ref, error) {
	ref, err := c.locate(ctx, "douki_resume", request{Key: key, AnyNode: true}.encode(), nakama.Anywhere)
	switch code := nakama.CodeOf(err); {
	case code == nakama.CodeFailedPrecondition:
		err = fmt.Errorf("%w: %w", ErrEnded, err)
	case errors.Is(err, nakama.ErrUnheard):
		err = fmt.Errorf("%w: %w", errMissing, err)
	case code == nakama.CodeNotFound || code == nakama.CodePermissionDenied:
		err = fmt.Errorf("%w: %w", ErrGone, err)
	}
	return ref, err
}

// Share gives a token with which anyone can fetch the replay of a match that the user plays in.
func (c *Client) Share(ctx context.Context, key string) (token string, err error) {
	var reply struct{ Token string }
	err = c.ask(ctx, "douki_share", request{Key: key}.encode(), nakama.Repeatable, &reply)
	return reply.Token, err
}

// Map fetches the walls of a map, such as the world.map of a match's label.
func (c *Client) Map(ctx context.Context, name string) (*walls.Map, error) {
	var reply struct{ Walls []walls.Wall }
	if err := c.ask(ctx, "douki_map", request{Name: name}.encode(), nakama.Anywhere, &reply); err != nil {
		return nil, err
	}
	return walls.New(reply.Walls)
}

// Listing is one of a user's matches.
type Listing struct {
	Key    string `json:"key"`
	Preset string `json:"preset"`
	Phase  string `json:"phase"`  // "lobby", "running" or "ended".
	Reason string `json:"reason"` // That of its End, or "".

	CreatedAt time.Time `json:"created_at"`
}

// Matches lists the user's running and ended matches, newest first. An error ends the sequence.
func (c *Client) Matches(ctx context.Context) iter.Seq2[Listing, error] {
	return func(yield func(Listing, error) bool) {
		for cursor, more := "", true; more; more = cursor != "" {
			var page struct {
				Matches []Listing
				Cursor  string
			}
			if err := c.ask(ctx, "douki_matches", request{Cursor: cursor}.encode(), nakama.Repeatable, &page); err != nil {
				yield(Listing{}, err)
				return
			}
			for _, listing := range page.Matches {
				if !yield(listing, nil) {
					return
				}
			}
			cursor = page.Cursor
		}
	}
}

// RPC calls any of the server's RPCs. A refusal is an [*HTTPError]. It goes to another node only if it cannot have run.
func (c *Client) RPC(ctx context.Context, id string, payload []byte) ([]byte, error) {
	return c.rpc(ctx, id, payload, nakama.Once)
}

// request is the payload of Douki's RPCs that take no config.
type request struct {
	Key     string `json:"key,omitempty"`
	Cursor  string `json:"cursor,omitempty"`
	Token   string `json:"token,omitempty"`
	Preset  string `json:"preset,omitempty"`
	Name    string `json:"name,omitempty"`
	Version string `json:"version,omitempty"`
	AnyNode bool   `json:"any_node,omitempty"`
	Ticket  string `json:"ticket,omitempty"`
	Leave   bool   `json:"leave,omitempty"`
	Pause   bool   `json:"pause,omitempty"`
	Decline bool   `json:"decline,omitempty"`
	Around  bool   `json:"around,omitempty"`
	Limit   int    `json:"limit,omitempty"`
	Replays bool   `json:"replays,omitempty"`
}

func (r request) encode() []byte {
	payload, _ := json.Marshal(r) // Strings always encode.
	return payload
}

func (c *Client) locate(ctx context.Context, id string, payload []byte, judge func(error) nakama.Verdict) (Ref, error) {
	var reply location
	err := c.ask(ctx, id, payload, judge, &reply)
	if err == nil && reply.ID == "" {
		err = fmt.Errorf("%s: %w: the reply names no match", id, ErrMalformed)
	}
	return c.note(reply), err
}

// location is a reply that names a match and its node.
type location struct {
	Ref
	Address   string
	Elsewhere bool
}

func (c *Client) note(l location) Ref {
	c.user.NoteHome(l.ID, l.Address, l.Elsewhere)
	return l.Ref
}

func (c *Client) ask(ctx context.Context, id string, payload []byte, judge func(error) nakama.Verdict, into any) error {
	reply, err := c.rpc(ctx, id, payload, judge)
	if err == nil && json.Unmarshal(reply, into) != nil {
		return fmt.Errorf("%s: %w: %.80q", id, ErrMalformed, reply)
	}
	return err
}

func (c *Client) rpc(ctx context.Context, id string, payload []byte, judge func(error) nakama.Verdict) ([]byte, error) {
	reply, err := c.user.Ask(ctx, nakama.RPC(id, payload, judge))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", id, expose(err))
	}
	return reply, nil
}
