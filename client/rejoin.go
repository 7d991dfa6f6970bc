package client

import (
	"context"
	"fmt"
	"time"

	"github.com/douki/douki/internal/nakama"
)

// Rejoin enters the match that the user was playing when the app last ran, on whichever node. That is the newest one which
// keeps their seat, or else the zone of their character. If there is neither, its error is [ErrNoMatch].
func (c *Client) Rejoin(ctx context.Context, options JoinOptions) (*Match, error) {
	var reply location
	if err := c.ask(ctx, "douki_rejoin", request{AnyNode: true}.encode(), nakama.Repeatable, &reply); err != nil {
		return nil, err
	}
	if reply.ID == "" {
		return nil, ErrNoMatch
	}
	return c.Join(ctx, c.note(reply), options)
}

// PublicMatch is a running match that anyone can watch.
type PublicMatch struct {
	Key     string            `json:"key"`
	Preset  string            `json:"preset"`
	Version string            `json:"version"`
	Zone    string            `json:"zone"`
	Tags    map[string]string `json:"tags"`
	// Players and Spectators count those who are connected.
	Players    int `json:"players"`
	Spectators int `json:"spectators"`

	CreatedAt time.Time `json:"created_at"`
}

// PublicMatches lists up to 50 of a preset, or of all presets if that is empty. The most watched come first, and then the newest.
func (c *Client) PublicMatches(ctx context.Context, preset string) ([]PublicMatch, error) {
	var reply struct{ Matches []PublicMatch }
	err := c.ask(ctx, "douki_public", request{Preset: preset}.encode(), nakama.Repeatable, &reply)
	return reply.Matches, err
}

// Watch enters a running match as a spectator. Its error is [ErrGone] if the user may watch none with this key.
func (c *Client) Watch(ctx context.Context, key string, options JoinOptions) (*Match, error) {
	ref, err := c.watchable(ctx, key)
	if nakama.CodeOf(err) == nakama.CodeNotFound {
		return nil, fmt.Errorf("%w: %w", ErrGone, err)
	} else if err != nil {
		return nil, err
	}
	options.Spectator = true
	return c.Join(ctx, ref, options)
}

func (c *Client) watchable(ctx context.Context, key string) (Ref, error) {
	return c.locate(ctx, "douki_watch", request{Key: key}.encode(), nakama.Repeatable)
}

// SetSession gives the client a new session of the same user. All later calls and reconnects use it, those of open matches included.
func (c *Client) SetSession(token, refreshToken string) error {
	return c.user.SetSession(token, refreshToken)
}
