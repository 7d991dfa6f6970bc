package pairing

import (
	"cmp"
	"math"
	"math/bits"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/douki/douki/internal/teams"
)

// slowPair tries every set of parties.
func slowPair(rules Rules, parties []Party) (matches [][]int) {
	free := make([]int, len(parties))
	for i := range free {
		free[i] = i
	}
	slices.SortStableFunc(free, func(a, b int) int { return cmp.Compare(parties[b].Waited, parties[a].Waited) })
	for _, first := range slices.Clone(free) {
		own := &parties[first]
		gap := func(i int) float64 {
			if !rules.Rated {
				return 0
			}
			return math.Abs(parties[i].Skill - own.Skill)
		}
		others := slices.DeleteFunc(slices.Clone(free), func(i int) bool { return i == first || gap(i) > own.window() })
		slices.SortStableFunc(others, func(a, b int) int { return cmp.Compare(gap(a), gap(b)) })
		var best []int
		most, largest := 0, own.Max
		for largest > 0 && (!own.plays(largest) || largest%max(1, rules.Teams) != 0) {
			largest--
		}
		for set := 1<<len(others) - 1; set >= 0 && slices.Contains(free, first); set-- { // The highest bit is the nearest party.
			match := []int{first}
			for rest := uint(set); rest != 0; rest &^= 1 << (bits.Len(rest) - 1) {
				match = append(match, others[len(others)-bits.Len(rest)])
			}
			if players := playersIfValid(rules, parties, match); players > most && (players == largest || own.Waited >= rules.FillWait) {
				best, most = match, players
			}
		}
		if best != nil {
			matches, free = append(matches, best), slices.DeleteFunc(free, func(i int) bool { return slices.Contains(best, i) })
		}
	}
	return matches
}

func playersIfValid(rules Rules, parties []Party, match []int) (players int) {
	var sizes []teams.Party
	for _, i := range match {
		players, sizes = players+parties[i].Size, append(sizes, teams.Party{Size: parties[i].Size})
	}
	for _, i := range match {
		if !parties[i].plays(players) || slices.ContainsFunc(match, func(j int) bool { return i != j && !meet(&parties[i], &parties[j]) }) {
			return 0
		}
	}
	if _, err := teams.Form(sizes, max(1, rules.Teams)); err != nil {
		return 0
	}
	return players
}

func TestPairAgreesWithTryingEverySet(t *testing.T) {
	made := 0
	for seed := range uint64(2000) {
		r := rand.New(rand.NewPCG(seed, 0))
		rules := Rules{Teams: []int{0, 2, 3}[r.IntN(3)], Rated: r.IntN(2) == 0, FillWait: 3 * time.Second}
		parties, most := make([]Party, r.IntN(9)), 2+r.IntN(5)
		for i := range parties {
			p := Party{Size: 1 + r.IntN(3)*r.IntN(2), Skill: 15 + 15*r.Float64(), Waited: time.Duration(r.Int64N(1e10)), Min: 2, Max: most}
			if !rules.Rated {
				p.Min, p.Multiple, p.Properties = 2+r.IntN(2), r.IntN(3), map[string]any{"level": float64(r.IntN(3))}
				p.Query, _ = ParseQuery([]string{"", "", "", "+properties.level:>0", "properties.level:1"}[r.IntN(5)])
			}
			parties[i] = p
		}
		got, want := Pair(rules, parties), slowPair(rules, parties)
		if made += len(want); !reflect.DeepEqual(got, want) {
			t.Fatalf("seed %d: got %v, want %v, of %+v under %+v", seed, got, want, parties, rules)
		}
	}
	if made < 500 {
		t.Errorf("only %d matches were made", made)
	}
}

func TestThreePairsWaitForTwoLonePlayers(t *testing.T) {
	pair, lone := Party{Size: 2, Min: 6, Max: 6}, Party{Size: 1, Min: 6, Max: 6}
	if got := Pair(Rules{Teams: 2}, []Party{pair, pair, pair, lone}); got != nil {
		t.Errorf("got %v", got)
	}
	if got := Pair(Rules{Teams: 2}, []Party{pair, pair, pair, lone, lone}); !reflect.DeepEqual(got, [][]int{{0, 1, 3, 4}}) {
		t.Errorf("got %v", got)
	}
}

func TestTheWindowWidensWithTheWait(t *testing.T) {
	for waited, want := range map[time.Duration]int{0: 0, 13 * time.Second: 0, 14 * time.Second: 1} {
		parties := []Party{{Size: 1, Skill: 20, Waited: waited, Min: 2, Max: 2}, {Size: 1, Skill: 30, Min: 2, Max: 2}}
		if got := Pair(Rules{Rated: true}, parties); len(got) != want {
			t.Errorf("after %v: got %v", waited, got)
		}
	}
}

func TestAQueryIsHonouredOrRefused(t *testing.T) {
	properties := map[string]any{"mode": "a b", "level": 10.0}
	for text, want := range map[string]bool{
		"": true, "*": true, `+properties.mode:a\ b`: true, "+properties.mode:a": false, `-properties.mode:a\ b`: false, "-properties.map:x": true,
		"+properties.level:10": true, "+properties.level:>10": false, "+properties.level:>=10 +properties.level:<11": true,
		"+properties.level:>-1.5": true, "+properties.none:<1": false, "properties.mode:x": true,
	} {
		if q, err := ParseQuery(text); err != nil || q.accepts(properties, false) != want {
			t.Errorf("%q: want %v: %v", text, want, err)
		}
	}
	for _, text := range []string{"ctf", "+properties.mode:c*", "properties.mode:a^2", "+properties.mode:/a|b/", "+properties.level:>x", `+properties.mode:"a b"`, `\`} {
		if _, err := ParseQuery(text); err == nil {
			t.Errorf("%q was taken", text)
		}
	}
}

func FuzzParseQuery(f *testing.F) {
	f.Add(`+properties.a:>=1 -properties.b:c\ d *`)
	f.Fuzz(func(t *testing.T, text string) {
		if q, _ := ParseQuery(text); len(q) > maxTerms || q.accepts(nil, true) && !q.accepts(nil, false) {
			t.Errorf("%q gave %v", text, q)
		}
	})
}
