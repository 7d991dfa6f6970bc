// Package teams divides matched players into teams of one size. A party stays together, and the teams' total skills
// come as close as a bounded search can make them.
package teams

import (
	"cmp"
	"fmt"
	"math"
	"slices"
)

// maxSteps bounds the search. It covers every division of a dozen players, and takes a few milliseconds.
const maxSteps = 200_000

// Party is players who must share a team, or one player alone.
type Party struct {
	Size int
	// Skill is the sum over its players.
	Skill float64
}

// Form gives each party's team, from 0.
func Form(parties []Party, count int) ([]int, error) {
	players, sizes := 0, make([]int, len(parties))
	for i, party := range parties {
		players, sizes[i] = players+party.Size, party.Size
	}
	if players == 0 || players%count != 0 {
		return nil, fmt.Errorf("%d players cannot form %d teams of one size", players, count)
	}
	s := search{parties: parties, teamSize: players / count, teams: make([]Party, count), teamOf: make([]int, len(parties)), bestGap: math.Inf(1)}
	for i := range parties {
		s.order = append(s.order, i)
	}
	// The hardest to place go first.
	slices.SortStableFunc(s.order, func(a, b int) int {
		return cmp.Or(cmp.Compare(parties[b].Size, parties[a].Size), cmp.Compare(parties[b].Skill, parties[a].Skill))
	})
	if s.place(0); s.best == nil {
		return nil, fmt.Errorf("parties of %v players cannot form %d teams of %d", sizes, count, s.teamSize)
	}
	return s.best, nil
}

type search struct {
	parties  []Party
	order    []int
	teamSize int
	teams    []Party
	teamOf   []int
	steps    int

	best    []int
	bestGap float64 // Between the strongest team and the weakest.
}

func bySkill(a, b Party) int { return cmp.Compare(a.Skill, b.Skill) }

// place tries the weakest team first, so that the first division found is already a good one.
func (s *search) place(placed int) {
	if placed == len(s.order) {
		if gap := slices.MaxFunc(s.teams, bySkill).Skill - slices.MinFunc(s.teams, bySkill).Skill; gap < s.bestGap {
			s.best, s.bestGap = slices.Clone(s.teamOf), gap
		}
		return
	}
	index := s.order[placed]
	party := s.parties[index]
	for _, team := range s.choices(party.Size) {
		if s.steps += len(s.teams); s.steps > maxSteps || s.bestGap == 0 {
			return
		}
		before := s.teams[team]
		s.teams[team], s.teamOf[index] = Party{before.Size + party.Size, before.Skill + party.Skill}, team
		s.place(placed + 1)
		s.teams[team] = before
	}
}

// choices lists the teams that have room, weakest first. Of teams that are alike it lists one.
func (s *search) choices(size int) (teams []int) {
	for i, team := range s.teams {
		if team.Size+size <= s.teamSize && slices.Index(s.teams, team) == i {
			teams = append(teams, i)
		}
	}
	slices.SortStableFunc(teams, func(a, b int) int { return bySkill(s.teams[a], s.teams[b]) })
	return teams
}
