package store

import (
	"errors"
	"testing"

	"github.com/douki/douki/internal/journal"
	"github.com/douki/douki/wire"
)

// wakeZone makes a zone whose key is its name, and gives a function that saves a record.
func wakeZone(t *testing.T, s *Store, name string) (*Writer, func(journal.Record)) {
	must(t, s.AddZone(t.Context(), name, name, true, `{"game": ""}`, []byte("state"), nil))
	claim, err := s.Claim(t.Context(), name, nil)
	must(t, err)
	publish(t, claim.Writer, "id", newRecorder())
	return claim.Writer, func(record journal.Record) {
		claim.Writer.Append(record)
		must(t, s.Flush(t.Context()))
	}
}

const annsRow = `SELECT concat_ws(' ', zone, encode(data, 'escape')) FROM douki_characters`

func carrying(stay int64, data, to string) journal.Record {
	return journal.Record{World: []byte(data), Characters: []journal.Character{{UserID: "ann", Stay: stay, Data: []byte(data), Zone: to}}}
}

func TestOnlyTheZoneThatHasACharacterNowCanWriteIt(t *testing.T) {
	t.Parallel()
	d := newDatabase(t)
	s := d.node()
	_, town := wakeZone(t, s, "town")
	_, mine := wakeZone(t, s, "mine")
	stay, err := s.Settle(t.Context(), journal.Character{UserID: "ann", Zone: "town"})
	must(t, err)
	if _, err := s.Settle(t.Context(), journal.Character{UserID: "ann", Zone: "mine"}); err == nil {
		t.Error("two zones took one character")
	}
	stayNow := func() (stay int64) {
		must(t, d.QueryRow(`SELECT stay FROM douki_characters`).Scan(&stay))
		return stay
	}
	town(carrying(stay, "ten", "mine"))
	mine(carrying(stayNow(), "two", "town"))
	town(carrying(stay, "ten", "mine")) // A late retry.
	d.expect(annsRow, "town two")

	d.run(`UPDATE douki_matches SET epoch = epoch + 1 WHERE key = 'town'`)
	town(carrying(stayNow(), "fenced", ""))
	d.expect(annsRow, "town two")
	d.expect(`SELECT encode(world, 'escape') FROM douki_matches WHERE key = 'town'`, "ten")
}

func TestAZoneThatEndsSavesItsCharactersAndLetsThemGo(t *testing.T) {
	t.Parallel()
	d := newDatabase(t)
	s := d.node()
	_, town := wakeZone(t, s, "town")
	stay, err1 := s.Settle(t.Context(), journal.Character{UserID: "ann", Zone: "town"})
	_, err2 := s.Settle(t.Context(), journal.Character{UserID: "bob", Zone: "town"})
	must(t, errors.Join(err1, err2))
	last := carrying(stay, "last", "")
	last.End = new(wire.End)
	town(last)
	d.expect(annsRow+` WHERE user_id = 'ann'`, "last")
	d.expect(`SELECT count(zone) FROM douki_characters`, "0")
	if _, err := s.ZoneKey(t.Context(), "town"); !errors.Is(err, ErrNotFound) {
		t.Errorf("its name gives %v", err)
	}
}

func TestOnlyTheOperatorDeletesAZone(t *testing.T) {
	t.Parallel()
	d := newDatabase(t)
	s := d.node()
	writer, town := wakeZone(t, s, "town")
	stay, err := s.Settle(t.Context(), journal.Character{UserID: "ann", Zone: "town"})
	must(t, err)
	town(carrying(stay, "gold", ""))
	town(journal.Record{Players: []string{"bob"}})
	if err := s.DeleteZone(t.Context(), "town"); !errors.Is(err, ErrAwake) {
		t.Errorf("a running zone gives %v", err)
	}
	writer.Release()
	must(t, s.Flush(t.Context()))
	d.run(`UPDATE douki_matches SET since = now() - interval '9 years'`)
	must(t, s.sweep(t.Context()))
	d.expect(`SELECT count(*) FROM douki_matches`, "1")
	must(t, s.DeleteZone(t.Context(), "town"))
	d.expect(`SELECT count(*) FROM douki_matches`, "0")
	d.expect(annsRow, "gold")
}

func TestACharacterIsNotTrappedInAZoneWithoutRules(t *testing.T) {
	t.Parallel()
	s := newDatabase(t).node()
	wakeZone(t, s, "plain")
	_, err := s.Settle(t.Context(), journal.Character{UserID: "ann", Zone: "plain"})
	must(t, err)
	ann, err := s.Character(t.Context(), "ann")
	if err != nil || ann.Zone != "" {
		t.Fatalf("got %v, %v", ann, err)
	}
	ann.Zone = "town"
	_, err = s.Settle(t.Context(), ann)
	must(t, err)
}
