package room

import (
	"slices"

	"github.com/douki/douki/internal/clients"
	"github.com/douki/douki/internal/journal"
	"github.com/douki/douki/internal/passage"
	"github.com/douki/douki/internal/seats"
	"github.com/douki/douki/internal/turnplay"
	"github.com/douki/douki/internal/worldplay"
	"github.com/douki/douki/wire"
)

const removedMessage = "the operator removed this user from the match"

// presence owns the seats. Each change in who is here goes through it, and it tells the other parts.
type presence struct {
	*progress
	table *seats.Table
	door  *seats.Door
	lobby *seats.Lobby

	clients *clients.Set
	passage *passage.Passage
	turns   *turnplay.Play
	world   *worldplay.Play
	draws   *draws
	journal *journal.Journal
	// quitting are the seats of those who have quit, and whose entities linger.
	quitting []*seats.Seat

	mentions mentions
}

func (p *presence) admit(userID, username string, terms clients.Terms) (*Client, *wire.Refusal) {
	seat := p.table.Of(userID)
	if seat != nil && terms.Role == clients.Spectator {
		terms.Role = clients.Player
	}
	refusal := p.checkJoin(userID, terms, seat)
	if refusal == nil {
		refusal = p.clients.AllowCatchUp(userID, terms.FromTurn <= p.turns.LastTurn() && p.turns.HasTurns(), p.now)
	}
	if refusal != nil {
		return nil, refusal
	}
	if terms.Role == clients.Player && seat == nil {
		seat = p.door.Seat(userID, username, p.now)
		p.world.Reserve(seat.Slot())
		p.journal.NoteSeat(userID)
	}
	return p.clients.Admit(userID, terms, seat, p.now), nil
}

func (p *presence) checkJoin(userID string, terms clients.Terms, seat *seats.Seat) (refusal *wire.Refusal) {
	switch {
	case p.ending.handsOver():
		// Clients give up on already_started, and try again after a word that they do not know.
		refusal = wire.Refuse(wire.HandingOver, "this server is giving the match up; resume it")
	case p.phase == ended:
		refusal = wire.Refuse(wire.AlreadyStarted, "the match has ended")
	case p.door.IsBanned(userID):
		refusal = wire.Refuse(wire.Removed, removedMessage)
	case (terms.Role == clients.Referee) != p.turns.Referee().IsHeldBy(userID):
		refusal = wire.Refuse(wire.NotInvited, "only the session that douki_referee gave for this match is its referee, and it is nothing else")
	case terms.Role == clients.Spectator:
		refusal = p.door.CheckSpectator(userID)
	case terms.Role == clients.Player && seat == nil:
		refusal = p.door.CheckPlayer(userID)
	}
	if refusal == nil && terms.FromTurn > p.turns.LastTurn()+1 {
		return wire.Refuse(wire.BadMetadata, "from_turn is %d, which is beyond the next turn", terms.FromTurn)
	}
	return refusal
}

// hasLostPlace reports whether what admit allowed has been taken back since.
func (p *presence) hasLostPlace(c *Client) bool {
	return c.IsPlayer() && p.table.Of(c.UserID) != c.Seat || p.door.IsBanned(c.UserID) || c.IsReferee() && !p.turns.Referee().IsHeldBy(c.UserID)
}

func (p *presence) enter(c *Client) {
	if old := p.clients.Of(c.UserID); old != nil {
		if c.Continues(old) {
			p.clients.TurnAway(old) // Its game has moved to another network, and would stop if it heard that it was replaced.
		} else {
			p.clients.Dismiss(old, 0, wire.Refuse(wire.Replaced, "the same user joined on another socket"))
		}
		if old.Seat != c.Seat {
			p.vacate(old)
		}
	}
	p.clients.Enter(c)
	p.lobby.Touch()
	if c.IsPlayer() {
		p.table.Occupy(c.Seat, p.now)
	}
	p.turns.Enter(c, p.phase == ended, p.now)
}

func (p *presence) leave(c *Client) {
	if state := c.State(); state != clients.Gone {
		if p.clients.Forget(c); state == clients.Entered {
			p.vacate(c)
		}
	}
}

// hears is false once a client has been told why it must go, or is about to get End.
func (p *presence) hears(c *Client, op wire.Op) bool {
	return c.State() == clients.Entered && (p.phase != ended || op == wire.OpAck)
}

// refuse tells a client why its message had no effect. One that lags must go.
func (p *presence) refuse(c *Client, op wire.Op, refusal *wire.Refusal) {
	switch c.NoteRefusal(refusal); {
	case refusal.Code == wire.Lagging:
		p.remove(c, op, refusal)
	case refusal.Code != wire.RateLimited || op == wire.OpResync || c.MayWarn(p.now):
		p.clients.Out.Refuse(&c.Recipient, op, refusal)
	}
}

// remove tells a client why it must go, and treats it as having left.
func (p *presence) remove(c *Client, op wire.Op, why *wire.Refusal) {
	if c.State() == clients.Entered {
		p.clients.Dismiss(c, op, why)
		p.vacate(c)
	}
}

// expel is the operator's doing. It reports whether the user was in the match.
func (p *presence) expel(userID string, forGood bool) bool {
	c := p.clients.Of(userID)
	if p.phase == ended || c == nil && p.table.Of(userID) == nil {
		return false
	}
	if forGood {
		p.door.Ban(userID)
	}
	if c != nil {
		p.remove(c, 0, wire.Refuse(wire.Removed, removedMessage))
	}
	if s := p.table.Of(userID); s != nil {
		p.free(s)
	}
	p.journal.Touch()
	return true
}

// quit keeps the seat for as long as its entity lingers, so that quitting is no way out of a fight.
func (p *presence) quit(c *Client) {
	p.world.NoteQuit(c.Seat.Who)
	if p.vacate(c); p.world.Lingers(c.Slot) {
		p.quitting = append(p.quitting, c.Seat)
	} else {
		p.giveUp(c.Seat, nil)
	}
}

// giveUp frees a seat at once, and vacates it first if a socket has just gone from it. A lobby with fixed seats can then never start.
func (p *presence) giveUp(s *seats.Seat, last *Client) {
	if last != nil {
		p.world.NoteQuit(s.Who)
		p.vacate(last)
	}
	p.turns.Quit(s.Slot())
	if p.table.Of(s.Who.UserId) == s {
		p.free(s)
	}
	if p.phase == inLobby {
		p.lobby.Quit(s.Who.UserId)
	}
}

// vacate takes the player or the referee of a socket that has gone out of the game.
func (p *presence) vacate(c *Client) {
	if c.IsPlayer() {
		p.table.Vacate(c.Seat, p.now)
		p.lobby.Touch()
	}
	switch {
	case p.phase == ended:
	case !c.IsPlayer():
		p.turns.Leave(c, p.now)
	case p.phase == inLobby && !c.Seat.IsExpected(p.now):
		p.free(c.Seat)
	default:
		p.turns.Leave(c, p.now)
		p.world.Leave(c.Slot)
	}
}

func (p *presence) free(s *seats.Seat) {
	p.table.Free(s)
	p.passage.Release(s.Slot())
	p.world.Release(s.Slot())
	p.draws.release(s.Slot())
	p.turns.Release(s.Slot())
	p.journal.Touch()
}

// expire ends the seats and holds whose time is up.
func (p *presence) expire() {
	p.quitting = slices.DeleteFunc(p.quitting, func(s *seats.Seat) bool {
		stillAway := p.table.Of(s.Who.UserId) == s && !s.Connected()
		waits := stillAway && (p.world.Lingers(s.Slot()) || s.IsExpected(p.now))
		if stillAway && !waits {
			p.giveUp(s, nil)
		}
		return !waits
	})
	givenUp, lapsed := p.table.Expire(p.now)
	for _, s := range givenUp {
		p.turns.StopAwaiting(s.Slot())
	}
	for _, s := range lapsed {
		if !p.world.Lingers(s.Slot()) {
			p.free(s)
		}
	}
	p.door.Expire(p.now)
}
