// Package pairing decides who plays with whom, among those who wait for the same kind of match. It has no I/O and no clock.
//
// The party that has waited longest chooses first. It takes the largest match that it may, with the nearest parties that fit.
package pairing

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/douki/douki/internal/teams"
)

const (
	// A party meets those whose skill is within its window, which widens with each second that it waits.
	firstWindow     = 3
	windowPerSecond = 0.5
	// wishTime is how long a query's terms with no sign are insisted on.
	wishTime = 5 * time.Second
	// A party looks at so many others on each side, and tries so many of them, beyond what a match takes.
	// So its cost does not grow with the queue.
	reach = 64
	tries = 256
)

// Rules are those of one pool of parties.
type Rules struct {
	// Teams is how many of one size a match has, or 0.
	Teams int
	// Rated has skill count.
	Rated bool
	// FillWait is how long a party holds out for as many players as it may have.
	FillWait time.Duration
}

// Party is players who share a team, or one player alone.
type Party struct {
	Size int
	// Skill is its players' mean.
	Skill  float64
	Waited time.Duration
	// It plays in a match of Min to Max players, whose number divides by Multiple.
	Min, Max, Multiple int
	Query              Query
	Properties         map[string]any
}

func (p *Party) plays(players int) bool {
	return p.Min <= players && players <= p.Max && players%max(1, p.Multiple) == 0
}

func (p *Party) window() float64 { return firstWindow + windowPerSecond*p.Waited.Seconds() }

func meet(a, b *Party) bool {
	return a.Query.accepts(b.Properties, a.Waited < wishTime) && b.Query.accepts(a.Properties, b.Waited < wishTime)
}

// Pair gives the matches that can be made now, each as indexes into parties.
func Pair(rules Rules, parties []Party) (matches [][]int) {
	byWait := make([]int, len(parties))
	for i := range byWait {
		byWait[i] = i
	}
	slices.SortStableFunc(byWait, func(a, b int) int { return cmp.Compare(parties[b].Waited, parties[a].Waited) })
	l := newLine(rules, parties, byWait)
	for _, first := range byWait {
		if l.taken[first] {
			continue
		}
		if match := l.matchFor(first); match != nil {
			matches = append(matches, match)
			for _, i := range match {
				l.take(i)
			}
		}
	}
	return matches
}

// line links the parties that are still free, in an order that has likely partners side by side. It ends with -1.
type line struct {
	Rules
	parties       []Party
	before, after []int
	taken         []bool
}

func newLine(rules Rules, parties []Party, byWait []int) *line {
	order := slices.Clone(byWait)
	slices.SortStableFunc(order, func(a, b int) int {
		if rules.Rated {
			return cmp.Compare(parties[a].Skill, parties[b].Skill)
		}
		return slices.CompareFunc(parties[a].Query, parties[b].Query, func(a, b term) int { return cmp.Compare(a.text, b.text) })
	})
	n := len(parties)
	l := &line{rules, parties, slices.Repeat([]int{-1}, n), slices.Repeat([]int{-1}, n), make([]bool, n)}
	for at := 1; at < n; at++ {
		l.before[order[at]], l.after[order[at-1]] = order[at-1], order[at]
	}
	return l
}

func (l *line) take(i int) {
	if l.taken[i] = true; l.before[i] >= 0 {
		l.after[l.before[i]] = l.after[i]
	}
	if l.after[i] >= 0 {
		l.before[l.after[i]] = l.before[i]
	}
}

func (l *line) gap(a, b int) float64 {
	if !l.Rated {
		return 0
	}
	return math.Abs(l.parties[a].Skill - l.parties[b].Skill)
}

// candidates lists those whom a party would meet: the nearest in skill first, and then those who have waited longest.
func (l *line) candidates(first int) (near []int, players int) {
	own := &l.parties[first]
	for _, next := range [][]int{l.before, l.after} {
		for i, seen := next[first], 0; i >= 0 && seen < reach+own.Max && l.gap(first, i) <= own.window(); i, seen = next[i], seen+1 {
			if meet(own, &l.parties[i]) {
				near, players = append(near, i), players+l.parties[i].Size
			}
		}
	}
	slices.SortFunc(near, func(a, b int) int {
		return cmp.Or(cmp.Compare(l.gap(first, a), l.gap(first, b)), cmp.Compare(l.parties[b].Waited, l.parties[a].Waited), a-b)
	})
	return near, players
}

func (l *line) matchFor(first int) []int {
	own := &l.parties[first]
	near, others := l.candidates(first)
	s := search{line: l, tries: tries + 2*own.Max}
	isLargest := true
	for s.players = own.Max; s.players >= max(own.Min, own.Size) && (isLargest || own.Waited >= l.FillWait); s.players-- {
		if !own.plays(s.players) || s.players%max(1, l.Teams) != 0 {
			continue
		}
		if isLargest = false; own.Size+others >= s.players {
			if match := s.fill([]int{first}, s.players-own.Size, near); match != nil {
				return match
			}
		}
	}
	return nil
}

// search looks for a match of so many players.
type search struct {
	*line
	players, tries int
}

// fill adds to a match the earliest candidates that take exactly its free seats.
func (s *search) fill(match []int, free int, candidates []int) []int {
	if free == 0 {
		if !s.formsTeams(match) {
			return nil
		}
		return match
	}
	var failed []int // The sizes of parties that had no luck here. Another of that size would have none, unless a query tells them apart.
	for at, i := range candidates {
		p := &s.parties[i]
		if p.Size > free || !p.plays(s.players) || slices.Contains(failed, p.Size) ||
			slices.ContainsFunc(match, func(other int) bool { return !meet(p, &s.parties[other]) }) {
			continue
		}
		if s.tries--; s.tries < 0 {
			return nil
		}
		if filled := s.fill(append(match, i), free-p.Size, candidates[at+1:]); filled != nil {
			return filled
		}
		if !slices.ContainsFunc(candidates[at:], func(other int) bool { return len(s.parties[other].Query) > 0 }) {
			failed = append(failed, p.Size)
		}
	}
	return nil
}

func (s *search) formsTeams(match []int) bool {
	if s.Teams == 0 || len(match) == s.players {
		return true
	}
	sizes := make([]teams.Party, len(match))
	for at, i := range match {
		sizes[at].Size = s.parties[i].Size
	}
	_, err := teams.Form(sizes, s.Teams)
	return err == nil
}
