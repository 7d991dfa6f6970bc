package nakama

import (
	"context"
	"errors"
	"slices"
	"sync"
)

// maxHomes is how many matches' addresses are remembered.
const maxHomes = 64

// homes is where the server said that its latest matches run.
type homes struct {
	mu   sync.Mutex
	list []home
}

type home struct {
	matchID, address string
	elsewhere        bool
}

// NoteHome remembers a match's own address, and whether that is another node than the one which named it.
func (n *Nodes) NoteHome(matchID, address string, elsewhere bool) {
	clean, err := cleanAddress(address)
	if err != nil {
		return
	}
	h := &n.homes
	h.mu.Lock()
	defer h.mu.Unlock()
	h.list = slices.DeleteFunc(h.list, func(old home) bool { return old.matchID == matchID })
	h.list = append(h.list[max(0, len(h.list)+1-maxHomes):], home{matchID, clean, elsewhere})
}

func (h *homes) of(matchID string) home {
	h.mu.Lock()
	defer h.mu.Unlock()
	if i := slices.IndexFunc(h.list, func(known home) bool { return known.matchID == matchID }); i >= 0 {
		return h.list[i]
	}
	return home{}
}

// TryHome is Try for a match. One that runs elsewhere is tried at its own address first. Any other is tried there only
// if the usual addresses lead to a node that lacks it, as a load balancer may.
func (n *Nodes) TryHome(ctx context.Context, matchID string, attempt func(address string) error, judge func(error) Verdict) error {
	home := n.homes.of(matchID)
	settles := func(err error) bool { return err == nil || judge(err) == Final }
	if home.elsewhere {
		if err := attempt(home.address); settles(err) {
			return err
		}
	}
	err := n.Try(ctx, attempt, judge)
	if settles(err) || judge(err) != NotHere || home.address == "" {
		return err
	}
	if !home.elsewhere && !slices.Contains(n.addresses, home.address) {
		if homeErr := attempt(home.address); settles(homeErr) {
			return homeErr
		}
	}
	if home.elsewhere {
		return errors.Join(err, ErrUnheard)
	}
	return err
}
