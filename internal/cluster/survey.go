package cluster

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/douki/douki/internal/config"
	"github.com/douki/douki/internal/failure"
	"github.com/douki/douki/internal/schema"
	"github.com/douki/douki/internal/store"
	"github.com/douki/douki/internal/workers"
)

// maxSurveyed is how many matches one node describes in a survey.
const maxSurveyed = 100

// Survey is what an operator sees of one node.
type Survey struct {
	// ID names this run of the node, in an order to drain it.
	ID       string `json:"id"`
	Name     string `json:"name"`
	Address  string `json:"address,omitempty"`
	Draining bool   `json:"draining"`
	// Unheard is set for a node that did not answer, of which only the address is known.
	Unheard  bool             `json:"unheard,omitempty"`
	Players  int              `json:"players"`
	Running  int              `json:"running"`
	Workers  []workers.Worker `json:"workers"`
	Referees []Referee        `json:"referees,omitempty"`
	// Found counts the matches that the search found. Matches are those in trouble first, and then the fullest.
	Found   int           `json:"found"`
	Matches []Description `json:"matches"`
}

// Fleet is all the nodes, as an operator sees them from one.
type Fleet struct{ node *Node }

// FleetOf gives a node's.
func FleetOf(n *Node) Fleet { return Fleet{n} }

// Survey asks every live node.
func (f Fleet) Survey(ctx context.Context, search store.Search) ([]Survey, error) {
	nodes := []Survey{f.surveyHere(search)}
	replies, err := canvass[Survey](ctx, f.node, errand{Verb: verbSurvey, Key: search.Text, UserID: search.UserID})
	for _, r := range replies {
		if r.err != nil {
			r.value = Survey{Name: nameOf(r.from), Address: r.from.Address, Unheard: true, Workers: []workers.Worker{}, Matches: []Description{}}
		}
		nodes = append(nodes, r.value)
	}
	slices.SortFunc(nodes, func(a, b Survey) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.ID, b.ID)) })
	return nodes, err
}

func (f Fleet) surveyHere(search store.Search) Survey {
	n := f.node
	s := Survey{ID: n.Local.id, Name: n.Name, Address: n.Settings.PublicURL, Draining: n.IsDraining(), Workers: []workers.Worker{}, Matches: []Description{}}
	if n.Workers != nil {
		s.Workers = n.Workers.Workers()
	}
	type found struct {
		*Match
		rank int
	}
	var matches []found
	judging := map[string]int{}
	for _, m := range n.Local.All() {
		state := m.Summary.Read()
		s.Running, s.Players = s.Running+1, s.Players+state.Players
		isJudged := m.Config.Referee != "" && state.EndReason == "" && !state.WantsReferee && !state.Report.NeedsReferee
		if id := m.Config.RefereeID(); isJudged && n.Studio.Referees[id] == nil {
			judging[id]++
		}
		if !isFound(m, search) {
			continue
		}
		const trouble = 1 << 20
		rank := state.Players
		if m.Watchdog.StuckIn() != "" || state.Report.NeedsReferee || state.Report.Desyncs > 0 {
			rank += trouble
		}
		matches = append(matches, found{m, rank})
	}
	s.Referees = n.Local.Referees.list(judging, n.Now())
	slices.SortStableFunc(matches, func(a, b found) int { return cmp.Compare(b.rank, a.rank) })
	for _, m := range matches[:min(len(matches), maxSurveyed)] {
		described := m.Describe()
		described.Seats = nil
		s.Matches = append(s.Matches, described)
	}
	s.Found = len(matches)
	return s
}

// isFound also finds a match by a part of a player's name, which the database cannot do for those that have ended.
func isFound(m *Match, search store.Search) bool {
	report := m.Summary.Read().Report
	for _, name := range []string{m.Key, m.Config.Preset, m.Config.Zone} {
		if strings.HasPrefix(name, search.Text) {
			return true
		}
	}
	for _, seat := range report.Seats {
		if seat.UserID == search.UserID || strings.Contains(strings.ToLower(seat.Username), search.Text) {
			return true
		}
	}
	return report.MadeBy == search.UserID
}

// SetDraining is Drain or Undrain for the node with this id, or for this one if it is "".
func (f Fleet) SetDraining(ctx context.Context, id string, draining bool) error {
	e := errand{Verb: verbUndrainNode, Key: cmp.Or(id, f.node.Local.id)}
	if draining {
		e.Verb = verbDrainNode
	}
	ctx, cancel := context.WithTimeout(ctx, StorageTimeout)
	defer cancel()
	_, err := seek[bool](ctx, f.node, e)
	return err
}

func (f Fleet) setDrainingHere(ctx context.Context, id string, draining bool) error {
	switch {
	case id != f.node.Local.id:
		return failure.New(failure.NotFound, "node: no node that answers has the id %.40q", id)
	case draining:
		return f.node.Drain(ctx)
	}
	f.node.Undrain(ctx)
	return nil
}

// Schema is that of a config's game, or nil.
func (f Fleet) Schema(c config.Match) *schema.Schema {
	if declared := f.node.Studio.Schema(c.Game); declared != nil || f.node.Workers == nil {
		return declared
	}
	return f.node.Workers.Schema(c.Game, c.Preset)
}
