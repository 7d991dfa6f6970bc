package turnplay

import (
	"bytes"
	"cmp"
	"slices"
	"time"

	"github.com/douki/douki/game"
	"github.com/douki/douki/internal/judge"
	"github.com/douki/douki/wire"
)

// Verdict returns the reason for which the reports end the match, or "" while they do not.
func (r *Reports) Verdict(now time.Duration) (reason string, result []byte) {
	return r.ledger.Verdict(now)
}

// Unanimous gives the result that every player has reported, if there is one.
func (r *Reports) Unanimous() (result []byte, agreed bool) {
	reports := r.ledger.Reports()
	if len(reports) < max(2, len(r.Players())) {
		return nil, false
	}
	return reports[0].Result, !slices.ContainsFunc(reports, func(report judge.Report) bool { return !bytes.Equal(report.Result, reports[0].Result) })
}

// History is the match's first desyncs.
func (r *Reports) History() []*wire.Desync { return r.ledger.History() }

// Players are all who have played, in slot order.
func (r *Reports) Players() []*wire.Player { return r.ledger.Players() }

// HasPlayed reports whether a user is among them.
func (r *Reports) HasPlayed(userID string) bool { return r.ledger.Has(userID) }

// Describe adds to an Ending who reported what, who diverged and who was away.
func (r *Reports) Describe(e *game.Ending, end *wire.End, now time.Duration) {
	for _, report := range r.ledger.Reports() {
		// No bytes are "" in JSON, and not null.
		e.Reports = append(e.Reports, game.Report{Slot: report.Player.Slot, Turn: uint32(report.Turn), Data: append([]byte{}, report.Result...)})
	}
	slices.SortFunc(e.Reports, func(a, b game.Report) int { return cmp.Compare(a.Slot, b.Slot) })
	for _, report := range e.Reports {
		if end.Reason == wire.EndFinished && !bytes.Equal(report.Data, end.Result) {
			e.Dissenters = append(e.Dissenters, report.Slot)
		}
	}
	for _, desync := range end.Desyncs {
		listed := game.Desync{Turn: desync.Turn, Slots: desync.Slots}
		for _, checksum := range desync.Checksums {
			listed.Checksums = append(listed.Checksums, game.SlotChecksum{Slot: checksum.Slot, Value: checksum.Value})
		}
		e.Desyncs = append(e.Desyncs, listed)
	}
	for _, a := range r.ledger.Absences(now) {
		e.Absences = append(e.Absences, game.Absence{
			Slot: a.Player.Slot, Times: a.Times, Seconds: int(a.Total.Round(time.Second).Seconds()), AtEnd: a.Away, Quit: a.Quit,
		})
	}
}
