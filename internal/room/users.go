package room

import (
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/douki/douki/internal/clients"
	"github.com/douki/douki/internal/config"
	"github.com/douki/douki/internal/erasure"
	"github.com/douki/douki/internal/limit"
	"github.com/douki/douki/wire"
)

// Users is a room as the node's accounts see it: who is in it, and what they use.
type Users struct{ room *Room }

// Users is the room's.
func (r *Room) Users() Users { return Users{r} }

// Limit holds the room's users to limits that span matches.
func (u Users) Limit(limits limit.Users) { u.room.clients.Users = limits }

// Use says what the match holds, and for whom. It appends to a list that the caller reuses.
func (u Users) Use(into []limit.User) limit.Use {
	r, table := u.room, u.room.presence.table
	for _, s := range table.All() {
		into = append(into, limit.User{ID: s.Who.UserId, OpBytes: r.turns.SpentBytes(s.Who.UserId), Seated: true, Connected: s.Connected()})
	}
	seated := len(into)
	if r.turns.HasTurns() {
		for _, who := range r.View().players() {
			if table.Of(who.UserId) == nil {
				into = append(into, limit.User{ID: who.UserId, OpBytes: r.turns.SpentBytes(who.UserId)})
			}
		}
	}
	former := len(into)
	for _, c := range r.clients.Present() {
		if !c.IsSpectator() || table.Of(c.UserID) != nil {
			continue
		}
		if i := slices.IndexFunc(into[seated:former], func(user limit.User) bool { return user.ID == c.UserID }); i >= 0 {
			into[seated+i].Connected = true
		} else {
			into = append(into, limit.User{ID: c.UserID, Connected: true})
		}
	}
	return limit.Use{Turns: int(r.turns.LastTurn()), LogBytes: r.turns.LogBytes(), RecordedBytes: r.world.Recording().Written(), Users: into}
}

// mentions are the ids in a match's config and Start, which are too dear to look for each time.
type mentions struct {
	known   bool
	start   *wire.Start
	userIDs []string
}

// All lists, in order, everyone who is in the match or whom it would store.
func (u Users) All() []string {
	r, m := u.room, &u.room.presence.mentions
	if !m.known || m.start != r.start {
		*m = mentions{true, r.start, erasure.IDsIn(config.Encode(r.Checkpoint().Config) + string(wire.Protobuf.Marshal(r.start)))}
	}
	stored := slices.Concat(m.userIDs, r.View().UserIDs(), r.presence.door.Banned(), r.commands.UserIDs(), r.world.Recording().UserIDs())
	if r.Creator != "" {
		stored = append(stored, r.Creator)
	}
	userIDs := slices.DeleteFunc(stored, r.journal.HasErased)
	for _, c := range r.clients.All() {
		userIDs = append(userIDs, c.UserID)
	}
	slices.Sort(userIDs)
	return slices.Compact(userIDs)
}

// Expel removes a user as if they had quit. It is for the caller to refuse their return.
func (u Users) Expel(userID, why string) {
	r := u.room
	var last *Client
	for _, c := range r.clients.All() {
		if c.UserID == userID {
			if c.State() == clients.Entered && c.IsPlayer() {
				last = c
			}
			r.clients.Dismiss(c, 0, wire.Refuse(wire.Removed, "%s", why))
		}
	}
	switch seat := r.presence.table.Of(userID); {
	case r.phase == ended && last != nil:
		r.presence.vacate(last)
	case r.phase == ended:
	case seat != nil:
		r.presence.giveUp(seat, last)
	case r.phase == inLobby:
		r.presence.lobby.Quit(userID)
	}
}

// Erase expels a user, and takes them out of all that the match will show or store.
func (u Users) Erase(e erasure.Erasure) {
	r := u.room
	if seat := r.presence.table.Of(e.UserID); seat != nil {
		e.Name = seat.Who.Username
	}
	e = e.Among(r.start.GetPlayers()).Among(r.world.Recording().Cast())
	u.Expel(e.UserID, "the operator erased this user")
	r.journal.Erase(e)
	r.Creator = e.Text(r.Creator)
	if r.start != nil {
		r.start = proto.CloneOf(r.start)
		r.start.Players = e.Players(r.start.Players)
		r.turns.Erase(e, r.start)
	}
	r.save()
}
