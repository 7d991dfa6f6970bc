package cluster

import (
	"maps"
	"slices"
	"sync"
	"time"
)

// refereeMemory is how long a worker with no match is listed after it last asked for one. It asks four times a second.
const refereeMemory = 10 * time.Second

// Referee is the workers that run one version of a referee. They ask over HTTP, so a node cannot tell them apart.
type Referee struct {
	ID      string `json:"id"`
	Matches int    `json:"matches"`
}

// Referees remembers which have asked one node for a match.
type Referees struct {
	mu      sync.Mutex
	askedAt map[string]time.Time
}

// Asked notes a worker's call.
func (r *Referees) Asked(id string, now time.Time) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.askedAt == nil {
		r.askedAt = map[string]time.Time{}
	}
	maps.DeleteFunc(r.askedAt, func(_ string, at time.Time) bool { return now.Sub(at) > refereeMemory })
	r.askedAt[id] = now
}

// list takes how many matches each is judging, since a worker that is full stops asking.
func (r *Referees) list(judging map[string]int, now time.Time) (list []Referee) {
	r.mu.Lock()
	defer r.mu.Unlock()
	ids := slices.Collect(maps.Keys(judging))
	for id, at := range r.askedAt {
		if judging[id] == 0 && now.Sub(at) <= refereeMemory {
			ids = append(ids, id)
		}
	}
	for _, id := range slices.Sorted(slices.Values(ids)) {
		list = append(list, Referee{id, judging[id]})
	}
	return list
}
