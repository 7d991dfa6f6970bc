package config

import (
	"cmp"
	"errors"
	"fmt"
)

// check refuses settings that are each in range but cannot work together.
func (m Match) check() error {
	if m.Lockstep == nil && m.World == nil {
		return errors.New(`lockstep, world: both are off; turn one on, as in "lockstep": {}`)
	}
	return cmp.Or(m.checkPlayers(), m.checkLockstep(), m.checkWorld(), m.checkLabel())
}

func (m Match) checkPlayers() error {
	const tooMany = `%s: %d is more than the %d that lockstep allows; lower it, or set "lockstep": null`
	switch {
	case m.MinPlayers > m.MaxPlayers:
		return fmt.Errorf("min_players: %d is more than max_players, which is %d", m.MinPlayers, m.MaxPlayers)
	case m.Lockstep != nil && m.MinPlayers > maxLockstepPlayers:
		return fmt.Errorf(tooMany, "min_players", m.MinPlayers, maxLockstepPlayers)
	case m.Lockstep != nil && m.MaxPlayers > maxLockstepPlayers:
		return fmt.Errorf(tooMany, "max_players", m.MaxPlayers, maxLockstepPlayers)
	}
	return nil
}

func (m Match) checkLockstep() error {
	switch {
	case m.Lockstep == nil && m.Durable:
		return errors.New(`durable: a match is resumed from its turns, so it needs lockstep; add "lockstep": {}, or use false`)
	case m.Lockstep == nil && m.MaxSpectators > 0:
		return errors.New(`max_spectators: spectators watch turns, so they need lockstep; add "lockstep": {}, or use 0`)
	}
	return nil
}

func (m Match) checkWorld() error {
	w := m.World
	if w == nil {
		return nil
	}
	if w.Authority == "server" && w.MaxSpeed == 0 {
		return errors.New(`world.max_speed: at 0 nobody could move; raise it, or set world.authority to "client"`)
	}
	for i, spawn := range w.Spawns {
		if x, y := spawn[0], spawn[1]; x < w.Bounds[0] || y < w.Bounds[1] || x > w.Bounds[2] || y > w.Bounds[3] {
			return fmt.Errorf("world.spawns: entry %d, %s, is outside world.bounds, %s", i+1, encode(spawn), encode(w.Bounds))
		}
	}
	return nil
}
