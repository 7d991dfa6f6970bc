package queue

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/douki/douki/internal/config"
	"github.com/douki/douki/internal/store"
)

var presets = map[string]config.Match{
	"open":  {Preset: "open", MinPlayers: 1, MaxPlayers: 8},
	"teams": {Preset: "teams", MinPlayers: 2, MaxPlayers: 6, Teams: 2},
	"rated": {Preset: "rated", MinPlayers: 2, MaxPlayers: 4, Rating: "r"},
}

var testQueue = &Queue{Options: Options{
	Preset: func(p Pool) (config.Match, error) { return presets[p.Preset], nil },
	IsOpen: func(preset string) bool { return preset == "open" },
}}

func written(payload string) (r Request, err error) {
	if err = json.Unmarshal([]byte(payload), &r); err == nil {
		err = r.tidy()
	}
	if err == nil {
		_, err = testQueue.write(&r)
	}
	return r, err
}

func TestTheServerWritesTheTicket(t *testing.T) {
	for payload, want := range map[string]string{
		`{"preset": " OPEN"}`: "2 to 8",
		`{"preset": "open", "min_players": 3, "max_players": 20}`:                 "3 to 8",
		`{"preset": "open", "min_players": 10, "max_players": 12}`:                "10 to 12",
		`{"preset": "open", "min_players": 2, "max_players": 2, "party_size": 2}`: "2 to 2",
		`{"preset": "open", "max_players": 2, "party_size": 3}`:                   "party of 3 does not fit a match of at most 2",
		`{"preset": "open", "min_players": 4, "max_players": 3}`:                  "no range",
		`{"preset": "open", "properties": {"a": [1]}}`:                            "neither a string nor a number",
		`{"preset": "open", "query": "a*"}`:                                       "cannot honour",
		`{"preset": "teams", "min_players": 8, "max_players": 8}`:                 "takes 2 to 6 players",
		`{"preset": "teams", "min_players": 3, "max_players": 3}`:                 "in 2 teams",
		`{"preset": "teams", "party_size": 4}`:                                    "party of 4 fits no team, since the preset \"teams\" has 2 teams of at most 3",
		`{"preset": "rated", "min_players": 2, "max_players": 4, "query": "*"}`:   "2 to 4",
		`{"preset": "rated", "max_players": 2}`:                                   "leave them out",
		`{"preset": "rated", "properties": {"skill": 1}}`:                         "is rated",
		`{"preset": "rated", "party_size": 2}`:                                    "fits no team",
		`{"preset": "rated", "region": "ours"}`:                                   "DOUKI_REGIONS",
		`{"preset": "open", "ticket": "\u0000"}`:                                  "not one that an answer gave",
		`{}`:                                                                      "preset: missing",
	} {
		r, err := written(payload)
		got := fmt.Sprintf("%d to %d", r.MinPlayers, r.MaxPlayers)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, want) || (err == nil) != (got == want) {
			t.Errorf("%s: got %q, want %q", payload, got, want)
		}
	}
}

func FuzzRequest(f *testing.F) {
	f.Add(`{"preset": "teams", "min_players": 2, "multiple": 2, "party_size": 2, "query": "+properties.a:1"}`)
	f.Fuzz(func(t *testing.T, payload string) {
		if r, err := written(payload); err == nil && r.PartyCode == "" && (r.MinPlayers > r.MaxPlayers || r.PartySize > r.MaxPlayers) {
			t.Errorf("%s gave %+v", payload, r)
		}
	})
}

func TestOnlyWholePartiesOfOnePoolMeet(t *testing.T) {
	ticket := func(user, region, party string, size int) store.Ticket {
		return store.Ticket{UserID: user, Pool: config.Encode(Pool{Preset: "open", Region: region}), Request: `{"min_players": 2, "max_players": 2}`, Party: party, PartySize: size}
	}
	var got []string
	for _, players := range testQueue.matchesOf([]store.Ticket{
		ticket("alone", "", "p", 2), ticket("east", "east", "", 0), ticket("leader", "", "q", 2), ticket("west", "west", "", 0), ticket("guest", "", "q", 0),
	}) {
		for _, p := range players {
			got = append(got, p.UserID)
		}
	}
	if fmt.Sprint(got) != "[leader guest]" {
		t.Errorf("got %v", got)
	}
}
