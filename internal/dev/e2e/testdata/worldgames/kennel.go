package main

import "github.com/douki/douki/game"

// kennel has a wolf that walks out once a player has stepped on the plate, and knocks them back.
type kennel struct{}

func (kennel) Start(m *game.Match) {
	_ = m.World.SetKindBody(1, game.Body{Radius: 24})
	_, _ = m.World.Spawn(1, game.Point{X: 1700, Y: 150}, nil)
}

func (kennel) EnteredArea(m *game.Match, _ game.Entity, area game.Object) {
	_ = m.World.SetDoor(area.Properties["opens"], true)
}

func (kennel) Command(m *game.Match, p game.Player, _ []byte) ([]byte, error) {
	player, _ := m.World.Player(p.Slot)
	wolf, _ := m.World.Nearest(player.ID, 1)
	if err := m.World.SetSpeed(wolf.ID, 0); err != nil { // Until the match has been resumed.
		return nil, err
	}
	return nil, m.World.Chase(wolf.ID, player.ID, 0)
}

func (kennel) Touched(m *game.Match, player, _ game.Entity) { _ = m.World.Dash(player.ID, -2000, 0, 3) }

func (kennel) Save(*game.Match) ([]byte, error) { return nil, nil }

func (kennel) Load(m *game.Match, _ []byte) error { return m.World.SetSpeed(2, 500) }
