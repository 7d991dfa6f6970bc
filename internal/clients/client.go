// Package clients holds a match's sockets, from their admission until they are gone: who each is, what it asked for,
// and how fast it sends. The room and its parts all reach the players through it.
package clients

import (
	"github.com/douki/douki/internal/delivery"
	"github.com/douki/douki/internal/seats"
	"github.com/douki/douki/wire"
)

// Client is one socket in a match.
type Client struct {
	delivery.Recipient

	UserID string
	Seat   *seats.Seat // Nil unless it is a player's.
	// Slot is the one under which a player or the referee reports.
	Slot  wire.Slot
	Terms Terms
	// Paused is set while its game is in the background.
	Paused bool

	state  State
	tally  tally
	intake intake
}

// Role is what a client is here for.
type Role int

// The roles.
const (
	Player Role = iota
	Spectator
	Referee
)

// RefereeSlot is the Slot of a referee's client.
const RefereeSlot wire.Slot = 0

// State is how far a client has come. It only ever rises.
type State int

// The states.
const (
	Admitted State = iota
	Entered
	// Travelling has left the match, and waits to be told where to go.
	Travelling
	Gone
)

// State is the client's.
func (c *Client) State() State { return c.state }

// IsPlayer reports whether the client has a seat.
func (c *Client) IsPlayer() bool { return c.Terms.Role == Player }

// IsSpectator reports whether it only watches.
func (c *Client) IsSpectator() bool { return c.Terms.Role == Spectator }

// IsReferee reports whether it is a worker that judges the match.
func (c *Client) IsReferee() bool { return c.Terms.Role == Referee }

// Continues reports whether an older socket of the same user is from the same run of their game.
func (c *Client) Continues(old *Client) bool {
	return c.Terms.Commands != "" && c.Terms.Commands == old.Terms.Commands
}

// Everyone is an audience for Broadcast.
func Everyone(*Client) bool { return true }
