package match

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"

	"github.com/heroiclabs/nakama-common/runtime"

	"github.com/douki/douki/game"
	"github.com/douki/douki/internal/config"
	"github.com/douki/douki/sync/smooth"
	"github.com/douki/douki/wire"
)

// Option adds a studio's own code to Douki.
type Option func(*Node) error

// Game is a studio's own rules for one match. Package game lists the optional methods.
type Game = game.Rules

// WithGame registers rules for the matches whose config has this `game`. newGame is called once for each match,
// again if it is resumed, and at times only to check the rules. If it returns nil or panics, the match is not made.
func WithGame(name string, newGame func() Game) Option {
	return func(n *Node) error {
		name := strings.ToLower(strings.TrimSpace(name))
		switch {
		case name == "" || newGame == nil:
			return errors.New("WithGame needs a name and a function")
		case n.studio.Games[name] != nil:
			return fmt.Errorf("the game %q is registered twice", name)
		}
		n.studio.Games[name] = newGame
		return nil
	}
}

// NewReferee makes the game in its first state, from Start and the match's label. It is called off the match loop,
// and again whenever a referee that has failed is replaced.
type NewReferee = func(start *wire.Start, label string) smooth.Referee

// WithReferee registers the simulation that judges the matches whose config has this `referee`.
func WithReferee(name string, newReferee NewReferee) Option {
	return func(n *Node) error {
		name := strings.ToLower(strings.TrimSpace(name))
		switch {
		case name == "" || newReferee == nil:
			return errors.New("WithReferee needs a name and a function")
		case n.studio.Referees[name] != nil:
			return fmt.Errorf("the referee %q is registered twice", name)
		}
		n.studio.Referees[name] = newReferee
		return nil
	}
}

// EndFunc receives an Ending. If it returns an error or panics, it is called again later.
type EndFunc func(ctx context.Context, logger runtime.Logger, db *sql.DB, nk runtime.NakamaModule, ending game.Ending) error

// OnEnd has a function called, off the match loop, for each match that has ended for good, whatever the reason.
// The call is stored with the end, and made again, on any node, until every such function has returned nil.
// So it must be safe to repeat.
func OnEnd(receive EndFunc) Option {
	return func(n *Node) error {
		if receive == nil {
			return errors.New("OnEnd needs a function")
		}
		n.onEnd = append(n.onEnd, receive)
		return nil
	}
}

// Seat is one entry of a config's seats. Its Data is trusted text of up to 1 KB, such as a deck or a rating,
// which every player of the match sees.
type Seat struct {
	UserID string `json:"user_id"`
	Team   uint32 `json:"team"`
	Data   string `json:"data"`
}

// Matched is a group that the matchmaker is about to make a match for.
type Matched struct {
	Preset  string
	Entries []runtime.MatchmakerEntry
	// Seats are those that Douki would give, with teams if the preset has them.
	Seats []Seat
}

// SeatFunc returns the seats of a matchmaker match. After an error, no match is made.
type SeatFunc func(ctx context.Context, logger runtime.Logger, db *sql.DB, nk runtime.NakamaModule, matched Matched) ([]Seat, error)

// WithSeats lets a function set the seats of each match that the matchmaker makes.
func WithSeats(choose SeatFunc) Option {
	return func(n *Node) error {
		if choose == nil || n.seats != nil {
			return errors.New("WithSeats needs a function, and can be given once")
		}
		n.seats = func(ctx context.Context, preset string, group []runtime.MatchmakerEntry, seats []config.Seat) ([]config.Seat, error) {
			chosen, err := choose(ctx, n.nakama.logger, n.nakama.db, n.nakama.nk, Matched{preset, group, convertSeats[Seat](seats)})
			return convertSeats[config.Seat](chosen), err
		}
		return nil
	}
}

func convertSeats[To, From Seat | config.Seat](seats []From) (converted []To) {
	for _, seat := range seats {
		converted = append(converted, To(seat))
	}
	return converted
}
