package room

import (
	"encoding/json"
	"fmt"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/douki/douki/internal/journal"
	"github.com/douki/douki/wire"
)

const (
	checkpointVersion = 1
	// resumeWait is how long a resumed match waits for those who were present.
	resumeWait = 30 * time.Second
)

// checkpoint is the stored form of what a durable match's turns do not say. Released versions stay readable.
type checkpoint struct {
	Version int `json:"version"`
	Identity
	// Start is a wire.Start in protobuf, and absent in the lobby.
	Start    []byte            `json:"start,omitempty"`
	Seats    []savedSeat       `json:"seats"`
	LastSlot wire.Slot         `json:"last_slot"`
	Results  map[string][]byte `json:"results,omitempty"`
	Banned   []string          `json:"banned,omitempty"`
	// Desyncs are each a wire.Desync in protobuf.
	Desyncs [][]byte `json:"desyncs,omitempty"`
}

type savedSeat struct {
	Slot     uint32    `json:"slot"`
	UserID   string    `json:"user_id"`
	Username string    `json:"username"`
	Place    *[2]int32 `json:"place,omitempty"`
}

func (r *Room) checkpoint() []byte {
	c := checkpoint{Version: checkpointVersion, Identity: r.Identity, LastSlot: r.seats.lastSlot, Banned: r.door.banned}
	if r.start != nil {
		c.Start = wire.Protobuf.Marshal(r.start)
	}
	for _, s := range r.seats.all {
		saved := savedSeat{Slot: s.who.Slot, UserID: s.who.UserId, Username: s.who.Username}
		if r.world != nil {
			if x, y, placed := r.world.Place(s.slot()); placed {
				saved.Place = &[2]int32{x, y}
			}
		}
		c.Seats = append(c.Seats, saved)
	}
	for _, report := range r.ledger.Reports() {
		put(&c.Results, report.Player.UserId, report.Result)
	}
	for _, desync := range r.ledger.History() {
		c.Desyncs = append(c.Desyncs, wire.Protobuf.Marshal(desync))
	}
	data, err := json.Marshal(c)
	if err != nil {
		panic(fmt.Sprintf("room: encoding a checkpoint: %v", err))
	}
	return data
}

// Resume rebuilds a durable match from storage, at time 0. hostFor is given the name of the match's game.
func Resume(saved journal.Saved, hostFor func(game string) (Host, error)) (*Room, error) {
	var c checkpoint
	if err := json.Unmarshal(saved.State, &c); err != nil {
		return nil, fmt.Errorf("its saved state is damaged: %w", err)
	}
	if c.Version != checkpointVersion {
		return nil, fmt.Errorf("its saved state has version %d, and this Douki reads version %d", c.Version, checkpointVersion)
	}
	host, err := hostFor(c.Config.Game)
	if err != nil {
		return nil, err
	}
	r := New(c.Identity, host)
	r.seats.lastSlot, r.door.banned = c.LastSlot, c.Banned
	for _, s := range c.Seats {
		r.restoreSeat(s, c.Start == nil)
	}
	if c.Start != nil {
		if err := r.restorePlay(c, saved.Turns); err != nil {
			return nil, fmt.Errorf("its saved turns are damaged: %w", err)
		}
	}
	r.storage = storage{wroteLabel: true, wroteStart: r.announced, wroteTurn: r.visibleTurn()}
	return r, nil
}

func (r *Room) restoreSeat(saved savedSeat, inLobby bool) {
	s := r.takeSeat(&wire.Player{Slot: saved.Slot, UserId: saved.UserID, Username: saved.Username})
	if inLobby {
		s.expectedUntil = resumeWait
	}
	if saved.Place != nil && r.world != nil {
		r.world.SetPlace(s.slot(), saved.Place[0], saved.Place[1])
	}
}

func (r *Room) restorePlay(c checkpoint, spans []journal.Span) error {
	r.start = &wire.Start{}
	if err := proto.Unmarshal(c.Start, r.start); err != nil {
		return err
	}
	r.turns = r.newTurns()
	r.restoreMembers(r.start.Players)
	for _, span := range spans {
		var batch wire.Turns
		if err := proto.Unmarshal(span.Data, &batch); err != nil {
			return err
		}
		for _, turn := range batch.Turns {
			if err := r.restoreTurn(turn); err != nil {
				return err
			}
		}
	}
	for userID, result := range c.Results {
		r.ledger.Report(userID, result)
	}
	for _, saved := range c.Desyncs {
		desync := &wire.Desync{}
		if err := proto.Unmarshal(saved, desync); err != nil {
			return err
		}
		r.ledger.RestoreDesync(desync)
	}
	r.turns.visible = r.turns.Log().Last()
	r.awaitThosePresent()
	r.announce()
	return nil
}

func (r *Room) restoreTurn(turn *wire.Turn) error {
	r.restoreMembers(turn.Joined)
	for _, drawn := range turn.Draws {
		r.noteDraw(drawn)
	}
	return r.turns.Restore(turn)
}

// restoreMembers counts players as having left at the moment of the resume, which errs towards their vote.
func (r *Room) restoreMembers(players []*wire.Player) {
	for _, who := range players {
		r.ledger.Arrive(who)
		r.ledger.Depart(who, r.now)
	}
}

func (r *Room) awaitThosePresent() {
	for _, slot := range r.turns.Reopen(func(slot wire.Slot) bool { return r.seats.bySlot[slot] != nil }) {
		s := r.seats.bySlot[slot]
		s.awaited, s.expectedUntil, r.turns.resuming = true, resumeWait, true
	}
}
