package parser

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/douki/douki/internal/config"
)

const (
	maxLabelBytes = 2048 // Nakama's limit. A config whose label could pass it is refused.
	keyDigits     = 32
)

// check refuses settings that are each in range but cannot work together.
func check(m config.Match) error {
	if m.Lockstep == nil && m.World == nil {
		return errors.New(`lockstep, world: both are off; turn one on, as in "lockstep": {}`)
	}
	if m.Characters && (!m.Durable || m.World == nil || m.Game == "") {
		return errors.New("characters: they need durable, a world and a game")
	}
	return cmp.Or(checkPlayers(m), checkSeats(m), checkLockstep(m), checkWorld(m), checkRating(m), checkLabel(m))
}

func checkRating(m config.Match) error {
	switch {
	case m.Rating == "" && m.Leaderboard:
		return errors.New("leaderboard: it is a copy of a ladder, so it needs rating")
	case m.Rating == "":
	case m.Referee == "" && (m.Game == "" || m.Result.Vote):
		return errors.New("rating: the players' vote gives no places; name a referee, or a game without result.vote")
	case m.Zone != "":
		return errors.New("rating: a zone takes whoever finds it, so it cannot be rated")
	}
	return nil
}

func checkPlayers(m config.Match) error {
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

func checkSeats(m config.Match) error {
	switch size := m.SeatBytes(); {
	case len(m.Seats) > m.MaxPlayers:
		return fmt.Errorf("seats: %d are more than max_players, which is %d", len(m.Seats), m.MaxPlayers)
	case len(m.Seats) > 0 && m.Zone != "":
		return errors.New("seats: a zone takes whoever finds it, so it has no fixed seats")
	case size > config.MaxSeatBytes:
		return fmt.Errorf("seats: their data takes %d bytes as JSON; a match's data and picks together may take %d", size, config.MaxSeatBytes)
	case len(m.Seats) == 0 && m.Teams > 0 && m.MaxPlayers/m.Teams*m.Teams < m.MinPlayers:
		return fmt.Errorf("teams: %d teams of one size cannot be formed from %d to %d players", m.Teams, m.MinPlayers, m.MaxPlayers)
	}
	return nil
}

func checkLockstep(m config.Match) error {
	switch {
	case m.Lockstep == nil && m.MaxSpectators > 0 && !m.ShowsWorld():
		return errors.New(`max_spectators: spectators would see nothing; add "lockstep": {}, set world.follow_delay_ms, or use 0`)
	case m.Lockstep == nil && m.Referee != "":
		return errors.New(`referee: a referee plays the turns, so it needs lockstep; add "lockstep": {}, or use ""`)
	}
	return nil
}

func checkWorld(m config.Match) error {
	w := m.World
	if w == nil {
		return nil
	}
	if w.Authority == "server" && w.MaxSpeed == 0 {
		return errors.New(`world.max_speed: at 0 nobody could move; raise it, or set world.authority to "client"`)
	}
	for i, spawn := range w.Spawns {
		if x, y := spawn[0], spawn[1]; x < w.Bounds[0] || y < w.Bounds[1] || x > w.Bounds[2] || y > w.Bounds[3] {
			return fmt.Errorf("world.spawns: entry %d, %s, is outside world.bounds, %s", i+1, config.Encode(spawn), config.Encode(w.Bounds))
		}
	}
	return nil
}

func checkLabel(m config.Match) error {
	longest := config.Status{Phase: config.Running, Players: m.MaxPlayers, FreeSeats: m.MaxPlayers}
	size := len(m.Label(strings.Repeat("0", keyDigits), longest))
	if size <= maxLabelBytes {
		return nil
	}
	largest, share := "tags", len(config.Encode(m.Tags))
	if m.World != nil {
		if spawns := len(config.Encode(m.World.Spawns)); spawns > share {
			largest, share = "world.spawns", spawns
		}
	}
	return fmt.Errorf("%s: too large: with these %d bytes the label would be %d, and Nakama allows %d",
		largest, share, size, maxLabelBytes)
}
