package room_test

import (
	"slices"
	"strings"
	"testing"
)

func TestJoinsThatOverlapOrNeverFinish(t *testing.T) {
	const lobby, watched = `{"min_players": 2}`, `{"max_spectators": 1}`
	for _, c := range []struct{ name, config, commands, want string }{
		{
			"a lobby keeps the seat for the later of two joins", lobby,
			"admit a;admit a2;enter a;leave a;tick;enter a2", "a2: Welcome slot 1",
		},
		{
			"a lobby keeps the seat for the earlier of two joins", lobby,
			"admit a;join a2;leave a2;tick;enter a", "a: Welcome slot 1",
		},
		{
			"an overdue join does not stand in for a fresh one", lobby,
			"join a;admit a2;wait 10s;admit a3;enter a2;leave a2;enter a3", "a3: Welcome slot 1",
		},
		{
			"a spectator counts when an older join enters last", watched,
			"admit s role=spectator;join s2 role=spectator;enter s;join t role=spectator", "t is refused: match_full",
		},
		{
			"a spectator counts when a second join is given up", watched,
			"join s role=spectator;admit s2 role=spectator;leave s2;join t role=spectator", "t is refused: match_full",
		},
		{
			"a spectator who never enters loses the place", watched,
			"admit s role=spectator;wait 10s;join t role=spectator", "t: Welcome slot 0",
		},
	} {
		m := newTable(t, c.config, false)
		var said []string
		for command := range strings.SplitSeq(c.commands, ";") {
			said = m.do(command)
		}
		if !slices.ContainsFunc(said, func(line string) bool { return strings.HasPrefix(line, c.want) }) {
			t.Errorf("%s: got %q, want %q", c.name, said, c.want)
		}
	}
}
