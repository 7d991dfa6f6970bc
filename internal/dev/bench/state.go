package bench

import (
	"bytes"
	"fmt"
	"math/rand/v2"

	"github.com/douki/douki/game"
	"github.com/douki/douki/internal/dev/bench/stats/generated"
	"github.com/douki/douki/wire"
)

// statLimits are what each of the four fields stays under. Each fits the narrowest type that Colyseus is given for it.
var statLimits = [...]int32{1000, 1000, 100, 60_000}

// addState gives each player four fields. In each tick, one of them changes in a tenth of the players.
func (r *recording) addState() {
	random := rand.New(rand.NewPCG(3, 4))
	values := make([][len(statLimits)]int32, r.players)
	r.Changes = make([][][3]int32, len(r.Frames))
	change := func(tick, player, field int) {
		value := &values[player][field]
		*value = (*value + 1 + random.Int32N(statLimits[field]-1)) % statLimits[field]
		r.Changes[tick] = append(r.Changes[tick], [3]int32{int32(player), int32(field), *value})
	}
	for i := range r.players * len(statLimits) {
		change(0, i/len(statLimits), i%len(statLimits))
	}
	for tick := 1; tick < len(r.Frames); tick++ {
		for _, player := range random.Perm(r.players)[:r.players/10] {
			change(tick, player, random.IntN(len(statLimits)))
		}
	}
}

// changeState does as a game's rules would.
func (p *playback) changeState(tick int) {
	for _, c := range p.Changes[tick] {
		setStat(game.PlayerState[generated.Stats](&p.match, wire.Slot(c[0]+1)), c[1], c[2])
	}
}

func setStat(s *generated.Stats, field, value int32) {
	*[...]*uint32{&s.Health, &s.Mana, &s.Level, &s.Score}[field] = uint32(value)
}

// checkState holds each state that a viewer has decoded to the recording.
func (p *playback) checkState(tick int) error {
	if p.stats == nil {
		p.stats = map[uint32]*generated.Stats{}
		for i := range p.players {
			p.stats[uint32(p.world.Reserve(wire.Slot(i+1)))] = new(generated.Stats)
		}
	}
	for _, c := range p.Changes[tick] {
		setStat(p.stats[uint32(p.world.Reserve(wire.Slot(c[0]+1)))], c[1], c[2])
	}
	for i, v := range p.viewers {
		for id := range v.sees {
			if !bytes.Equal(v.states[id], p.stats[id].Append(nil)) {
				return fmt.Errorf("tick %d: slot %d decoded %x for entity %d, which has %+v", tick+1, i+1, v.states[id], id, p.stats[id])
			}
		}
	}
	return nil
}
