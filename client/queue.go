package client

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/douki/douki/internal/nakama"
)

const (
	// queuePatience is how long a wait goes on while no node answers.
	queuePatience = 2 * time.Minute
	// pauseRest is how long a paused game stays unpaired. One that still runs after that, as in a hidden tab, can also join.
	pauseRest     = 5 * time.Second
	tellTimeout   = 2 * time.Second
	offerInterval = time.Second
)

// Ticket asks the server's queue for a match. It needs only Preset.
type Ticket struct {
	Preset string
	// Players meet only those of the same Version, which is the game's, and the same Region.
	Version, Region string

	// These narrow whom the user meets, in a preset that is not rated.
	MinPlayers, MaxPlayers int32
	// Multiple, if set, is what the number of players must divide by.
	Multiple int32
	// Query has terms such as +properties.mode:ctf and -properties.level:>=10.
	Query string
	// The properties are what others' queries see. Teams are balanced by the number "skill".
	Strings map[string]string
	Numbers map[string]float64

	// PartySize, if over 1, makes this user the leader of a party of so many, who will be on one team.
	// Invite is then called with a code to pass to the others, and the party queues once it is whole.
	PartySize int32
	Invite    func(code string)
	// PartyCode joins the party that has this code. The leader's ticket then stands for all but Preset and Version.
	PartyCode string

	// OnWaiting, if set, hears every few seconds how long the user has waited, and how many wait for the same.
	OnWaiting func(waited time.Duration, waiting int)
}

func (t Ticket) encode(id string) ([]byte, error) {
	properties := map[string]any{}
	for name, value := range t.Strings {
		properties[name] = value
	}
	for name, value := range t.Numbers {
		properties[name] = value
	}
	return json.Marshal(map[string]any{
		"preset": t.Preset, "version": t.Version, "region": t.Region, "min_players": t.MinPlayers, "max_players": t.MaxPlayers,
		"multiple": t.Multiple, "query": t.Query, "properties": properties, "party_size": t.PartySize, "party_code": t.PartyCode, "ticket": id,
	})
}

// Matchmake is [Client.Queue] with a ticket that has only a preset and the numbers of players.
func (c *Client) Matchmake(ctx context.Context, preset string, minPlayers, maxPlayers int32) (Ref, error) {
	return c.Queue(ctx, Ticket{Preset: preset, MinPlayers: minPlayers, MaxPlayers: maxPlayers})
}

// Queue waits until the server has made a match for this user. Cancelling ctx leaves the queue. A refusal is an [*HTTPError].
// The wait outlasts a pause, a lost connection and a dead node. Its error is [ErrDisconnected] once no node has answered for two minutes.
func (c *Client) Queue(ctx context.Context, ticket Ticket) (Ref, error) {
	if ticket.PartyCode == "" && ticket.PartySize > 1 && ticket.Invite == nil {
		return Ref{}, errors.New("a party's leader needs Invite, to learn the code for the others")
	}
	var id, code string
	var pauses backOff
	patient, trying, cancel := c.life.within(ctx, queuePatience)
	defer cancel()
	w := new(wait)
	c.life.waits.Store(w, nil)
	defer c.life.waits.Delete(w)
	for failed := false; ; {
		payload, err := ticket.encode(id)
		if err != nil {
			return Ref{}, fmt.Errorf("douki_queue: %w", err)
		}
		var reply struct {
			location
			Ticket    string
			PartyCode string `json:"party_code"`
			WaitedSec int    `json:"waited_sec"`
			Waiting   int
		}
		err = c.life.persist(patient, func(ctx context.Context, again bool) error {
			if again {
				trying.renew()
				pauses = backOff{}
			} else if failed && pauses.sleep(ctx) != nil {
				return ctx.Err()
			}
			if w.paused.Swap(false) && c.life.paused.Load() {
				c.tellQueue(ctx, request{Ticket: id, Pause: true})
				_ = sleep(ctx, pauseRest)
			}
			return c.ask(ctx, "douki_queue", payload, nakama.Repeatable, &reply)
		})
		switch failed = err != nil; {
		case reply.ID != "":
			return c.note(reply.location), nil
		case ctx.Err() != nil:
			c.tellQueue(ctx, request{Ticket: id, Leave: true})
			return Ref{}, fmt.Errorf("douki_queue: %w", ctx.Err())
		case err == nil && reply.Ticket == "":
			return Ref{}, fmt.Errorf("douki_queue: %w: the reply has no ticket", ErrMalformed)
		case err == nil:
		case nakama.Repeatable(err) == nakama.Final:
			return Ref{}, err
		case patient.Err() != nil || id == "" && !c.life.paused.Load():
			return Ref{}, fmt.Errorf("%w: %w", ErrDisconnected, err)
		default:
			continue
		}
		trying.renew()
		if id, pauses = reply.Ticket, (backOff{}); cmp.Or(reply.PartyCode, code) != code {
			code = reply.PartyCode
			ticket.Invite(code)
		}
		if ticket.OnWaiting != nil {
			ticket.OnWaiting(time.Duration(reply.WaitedSec)*time.Second, reply.Waiting)
		}
	}
}

// wait is one in the queue. paused is set when the game has paused, and the server has yet to be told.
type wait struct{ paused atomic.Bool }

// tellQueue may fail unheeded, since a ticket that is not asked after lapses.
func (c *Client) tellQueue(ctx context.Context, r request) {
	if r.Ticket != "" {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), tellTimeout)
		defer cancel()
		_, _ = c.rpc(ctx, "douki_queue", r.encode(), nakama.Repeatable)
	}
}

// Rematch offers a new match with the config and the seats of an ended one, or accepts another player's offer. It is not rated.
func (c *Client) Rematch(ctx context.Context, key string) (Ref, error) {
	return c.locate(ctx, "douki_rematch", request{Key: key, AnyNode: true}.encode(), nakama.Repeatable)
}

// RematchOffer waits until a player offers a rematch of an ended match, and gives their user id.
func (c *Client) RematchOffer(ctx context.Context, key string) (userID string, _ error) {
	for {
		var reply struct {
			By string `json:"offered_by"`
		}
		err := c.ask(ctx, "douki_offer", request{Key: key}.encode(), nakama.Repeatable, &reply)
		if reply.By != "" || err != nil && nakama.Repeatable(err) == nakama.Final {
			return reply.By, err
		}
		if err := sleep(ctx, offerInterval); err != nil {
			return "", err
		}
	}
}

// DeclineRematch turns an offer down, which cancels its match.
func (c *Client) DeclineRematch(ctx context.Context, key string) error {
	_, err := c.rpc(ctx, "douki_offer", request{Key: key, Decline: true}.encode(), nakama.Repeatable)
	return err
}

// Rating is a user's entry on a ladder.
type Rating struct {
	UserID   string `json:"user_id"`
	Username string `json:"username"`
	// Mu is their estimated skill, and Sigma how unsure that is. A ladder is sorted by Mu - 3*Sigma.
	Mu      float64 `json:"mu"`
	Sigma   float64 `json:"sigma"`
	Matches int     `json:"matches"`
	// Rank counts from 1. It is 0 before the first match.
	Rank int `json:"rank"`
}

// Rating gives the user's own on a ladder, which is a preset's `rating`.
func (c *Client) Rating(ctx context.Context, ladder string) (own Rating, _ error) {
	err := c.ask(ctx, "douki_rating", request{Name: ladder}.encode(), nakama.Repeatable, &own)
	return own, err
}

// Top gives a ladder's best entries, up to 100.
func (c *Client) Top(ctx context.Context, ladder string, count int) ([]Rating, error) {
	return c.entries(ctx, request{Name: ladder, Limit: count})
}

// Around gives the user's entry with up to so many on each side, best first. It gives none before their first match.
func (c *Client) Around(ctx context.Context, ladder string, count int) ([]Rating, error) {
	return c.entries(ctx, request{Name: ladder, Limit: count, Around: true})
}

func (c *Client) entries(ctx context.Context, r request) ([]Rating, error) {
	var reply struct{ Entries []Rating }
	err := c.ask(ctx, "douki_ladder", r.encode(), nakama.Repeatable, &reply)
	return reply.Entries, err
}
