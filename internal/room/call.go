package room

import (
	"cmp"
	"slices"

	"github.com/douki/douki/game"
	"github.com/douki/douki/internal/config"
	"github.com/douki/douki/wire"
)

// Call is the payload of the end call, or nil if server code wants none. With no End, it is for a match that is
// never heard of again: a durable one that nobody resumes, or any other whose server dies.
func (v View) Call(end *wire.End) []byte {
	r := v.room
	if r.host.MaxCallBytes == 0 {
		return nil
	}
	e := game.Ending{
		Key: r.Key, Preset: r.Config.Preset, Game: r.Config.Game, Version: r.Config.Version, RematchOf: r.Config.RematchOf,
		Origin: r.Origin(), Reason: wire.EndError, Result: []byte{}, Tags: r.Config.Clone().Tags,
		Players: v.participants(), Reports: []game.Report{}, Dissenters: []uint32{}, Absences: []game.Absence{}, Desyncs: []game.Desync{},
	}
	if end != nil {
		e.Reason, e.Result, e.DecidedBy = end.Reason, notNil(end.Result), r.ending.decidedBy
		if e.Places = end.Places; r.isRated() {
			e.Rating = r.Config.Rating
		}
		r.turns.Reports().Describe(&e, end, r.now)
		if !r.Rematch || r.start != nil { // Nobody is to blame for an offer that was not taken.
			v.addAbsences(&e)
		}
	} else if r.Config.Durable {
		e.Reason = wire.EndEmpty
	}
	const changeBytes = 160 // A rating's change is added when the call is made.
	return encodeWithin(e, r.host.MaxCallBytes-changeBytes*len(e.Places))
}

// Origin is who made the match, as game.Ending has it.
func (i *Identity) Origin() string {
	switch {
	case i.Matched:
		return "matchmaker"
	case i.ByServer:
		return "server"
	}
	return "client"
}

func (v View) participants() []game.Participant {
	list := []game.Participant{}
	listed := map[string]bool{}
	for _, who := range v.players() {
		listed[who.UserId] = true
		list = append(list, game.Participant{
			Slot: who.Slot, UserID: who.UserId, Username: who.Username, Team: who.Team, Data: who.Data, Pick: notNil(who.Pick),
			Ready: v.room.start != nil && v.room.Config.WaitReady || v.room.presence.table.Of(who.UserId).IsReady(),
		})
	}
	for i, seat := range v.room.Config.Seats {
		if !listed[seat.UserID] {
			list = append(list, game.Participant{Slot: uint32(i + 1), UserID: seat.UserID, Team: seat.Team, Data: seat.Data, Pick: []byte{}})
		}
	}
	slices.SortFunc(list, func(a, b game.Participant) int { return cmp.Compare(a.Slot, b.Slot) })
	return list
}

// addAbsences adds who is missing at the end of a match without turns. One with turns has the whole record.
func (v View) addAbsences(e *game.Ending) {
	r := v.room
	for _, who := range e.Players {
		if s := r.presence.table.Of(who.UserID); !r.turns.HasTurns() && (s == nil || !s.Connected()) {
			e.Absences = append(e.Absences, game.Absence{Slot: who.Slot, Times: 1, AtEnd: true, Quit: r.presence.lobby.HasQuit(who.UserID)})
		}
	}
	slices.SortFunc(e.Absences, func(a, b game.Absence) int { return cmp.Compare(a.Slot, b.Slot) })
}

// encodeWithin leaves out detail, the least needed first, until the payload fits.
func encodeWithin(e game.Ending, maxBytes int) []byte {
	for step := 0; ; step++ {
		text := config.Encode(e)
		if len(text) <= maxBytes || len(e.Players)+len(e.Reports)+len(e.Absences)+len(e.Desyncs)+len(e.Result) == 0 {
			return []byte(text)
		}
		switch e.Truncated = true; {
		case step == 0:
			e.Desyncs = []game.Desync{}
		case step == 1:
			for i := range e.Reports {
				e.Reports[i].Data = []byte{} // Dissenters still says who differed.
			}
		case len(e.Reports)+len(e.Absences) > 0:
			e.Reports, e.Absences, e.Dissenters = firstHalf(e.Reports), firstHalf(e.Absences), firstHalf(e.Dissenters)
		case len(e.Result) > maxBytes/2 || len(e.Players) == 0:
			e.Result = []byte{}
		default:
			e.Players = firstHalf(e.Players)
		}
	}
}

func firstHalf[T any](list []T) []T { return list[:len(list)/2] }

// notNil makes JSON write no bytes as "", and not as null.
func notNil(data []byte) []byte {
	if data == nil {
		return []byte{}
	}
	return data
}
