package teams_test

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/douki/douki/internal/teams"
)

// gapOf is the difference in skill between two teams, or infinite if their sizes differ.
func gapOf(parties []teams.Party, teamOf func(int) int) float64 {
	var sides [2]teams.Party
	for i, party := range parties {
		sides[teamOf(i)].Size += party.Size
		sides[teamOf(i)].Skill += party.Skill
	}
	if sides[0].Size != sides[1].Size {
		return math.Inf(1)
	}
	return math.Abs(sides[0].Skill - sides[1].Skill)
}

func TestTwoTeamsAreAsEvenAsTryingEveryDivisionMakesThem(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		parties := make([]teams.Party, 2+random.IntN(11))
		for i := range parties {
			size := 1 + random.IntN(6)/4*random.IntN(4)
			parties[i] = teams.Party{Size: size, Skill: float64(size * random.IntN(3000))}
		}
		best := math.Inf(1)
		for division := range 1 << len(parties) {
			best = min(best, gapOf(parties, func(i int) int { return division >> i & 1 }))
		}
		got := math.Inf(1)
		if teamOf, err := teams.Form(parties, 2); err == nil {
			got = gapOf(parties, func(i int) int { return teamOf[i] })
		}
		if got != best {
			t.Fatalf("%v: a gap of %v, and the best is %v", parties, got, best)
		}
	}
}

func TestALargeMatchIsFormedToo(t *testing.T) {
	var parties []teams.Party
	for i := range 64 {
		parties = append(parties, teams.Party{Size: 1 + i%2*2, Skill: float64(i * i)})
	}
	teamOf, err := teams.Form(parties, 32)
	sizes := map[int]int{}
	for i, team := range teamOf {
		sizes[team] += parties[i].Size
	}
	if err != nil || len(sizes) != 32 || sizes[0] != 4 {
		t.Errorf("%v, %v", sizes, err)
	}
}

func TestTeamsThatCannotBeFormedSayWhy(t *testing.T) {
	for want, parties := range map[string][]teams.Party{
		"3 players cannot form 2 teams":                     {{Size: 1}, {Size: 2}},
		"parties of [3 1] players cannot form 2 teams of 2": {{Size: 3}, {Size: 1}},
	} {
		if _, err := teams.Form(parties, 2); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
