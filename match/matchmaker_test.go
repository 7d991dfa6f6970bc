package match

import (
	"context"
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/heroiclabs/nakama-common/runtime"

	"github.com/douki/douki/internal/failure"
)

// ticket is "queue skill party", and its user's id ends in its index.
type ticket struct {
	runtime.MatchmakerEntry
	index int
	words []string
}

func userNumbered(n int) string { return fmt.Sprintf("00000000-0000-4000-8000-%012d", n) }

func (t ticket) GetPresence() runtime.Presence { return message{user: userNumbered(t.index)} }
func (t ticket) GetPartyId() string            { return t.words[2] } //nolint:revive // Nakama's name.

func (t ticket) GetProperties() map[string]any {
	skill, _ := strconv.ParseFloat(t.words[1], 64)
	return map[string]any{"douki": t.words[0], "skill": skill}
}

// matchmake tells what came of some tickets: who was invited, or each seat as user/team, or the error.
func (h *fake) matchmake(tickets string) string {
	var entries []runtime.MatchmakerEntry
	for i, text := range strings.Split(tickets, ", ") {
		entries = append(entries, ticket{index: i, words: append(strings.Split(text, " "), "", "")})
	}
	id, err := h.node.MatchmakerMatched(h.t.Context(), &h.log, nil, h, entries)
	for _, m := range h.node.cluster.Local.All() {
		if m.Address().MatchID == id {
			told := m.Config.Preset + ":"
			for _, userID := range m.Config.Invited {
				told += " " + userID[35:]
			}
			for _, seat := range m.Config.Seats {
				told += fmt.Sprintf(" %s/%d%s", seat.UserID[35:], seat.Team, seat.Data)
			}
			return told
		}
	}
	return fmt.Sprint(err)
}

func TestWhatTheMatchmakerMakes(t *testing.T) {
	t.Parallel()
	presets := filepath.Join(t.TempDir(), "presets.yml")
	must(t, os.WriteFile(presets, []byte("doubles: {preset: moba, teams: 2, min_players: 4, max_players: 4}"), 0o644))
	h := newFakeWith(t, nil, "DOUKI_CLIENT_PRESETS=rts DOUKI_PRESETS="+presets)
	for tickets, want := range map[string]string{
		"rts, RTS":         "rts: 0 1",
		"rts, moba, rts":   "rts: 0 2",
		"rts, ":            "only 1 of the matched users",
		"rts@1, rts@2":     "only 1 of the matched users",
		", ":               "<nil>",
		"moba, moba":       "not in DOUKI_CLIENT_PRESETS, and has no teams",
		"doubles, doubles": "takes 4 to 4",
		"doubles 1, doubles 2, doubles 8, doubles 9":     "0/1 3/1|0/2 3/2",
		"doubles 9 p, doubles, doubles 9 p, doubles":     "0/1 2/1|0/2 2/2",
		"doubles 0 p, doubles 0 p, doubles 0 p, doubles": "parties of [3 1] players cannot form 2 teams",
	} {
		got := h.matchmake(tickets)
		if !slices.ContainsFunc(strings.Split(want, "|"), func(want string) bool { return strings.Contains(got, want) }) {
			t.Errorf("%q: got %q, want %q", tickets, got, want)
		}
	}
}

func TestTwoSocketsOfOneUserMakeNoMatch(t *testing.T) {
	t.Parallel()
	h, same := newFake(t, nil), ticket{words: []string{"rts", "", ""}}
	id, err := h.node.MatchmakerMatched(t.Context(), &h.log, nil, h, []runtime.MatchmakerEntry{same, same})
	if id != "" || len(h.node.cluster.Local.All()) > 0 {
		t.Errorf("got the match %q, and %v", id, err)
	}
}

func TestAnOperatorsHookSuppliesTheSeats(t *testing.T) {
	t.Parallel()
	h := newFake(t, nil, WithSeats(func(_ context.Context, _ runtime.Logger, _ *sql.DB, _ runtime.NakamaModule, m Matched) ([]Seat, error) {
		return []Seat{{m.Seats[1].UserID, 7, "deck"}, m.Seats[0]}, nil
	}))
	if got := h.matchmake("rts, rts"); got != "rts: 1/7deck 0/0" {
		t.Errorf("got %q", got)
	}
}

func TestBadSeatsAreRefusedByCause(t *testing.T) {
	t.Parallel()
	h := newFake(t, nil)
	seat := fmt.Sprintf(`{"user_id": %q}`, userNumbered(1))
	for seats, want := range map[string]string{
		seat + "," + seat: "is repeated from entry 1",
		seat + "," + strings.Replace(seat, `"0`, `"f`, 1): "entry 2: the user f0000000-0000-4000-8000-000000000001 is unknown",
		`{"team": 1}`: "user_id: missing",
		strings.Replace(seat, "}", `, "data": "`+strings.Repeat("x", 1025)+`"}`, 1): "the limit is 1024",
	} {
		_, err := h.locate("douki_create", "", `{"seats": [`+seats+`]}`)
		wantFailure(t, err, failure.InvalidArgument, want)
	}
}
