package game_test

import (
	"slices"
	"testing"

	"github.com/douki/douki/game"
	"github.com/douki/douki/game/gametest"
	"github.com/douki/douki/wire"
)

// placer ends with the places that are posted to it.
type placer struct{}

func (placer) Start(*game.Match) {}
func (placer) Tick(*game.Match)  {}

func (placer) Posted(m *game.Match, data []byte) ([]byte, error) {
	var places []uint32
	for _, place := range data {
		places = append(places, uint32(place))
	}
	return nil, m.Finish([]byte("done"), places)
}

func TestRulesGivePlacesThatFitTheSeats(t *testing.T) {
	m := gametest.New(placer{}, `{"preset": "mmo"}`)
	ann, _ := m.Join("ann"), m.Join("bob")
	m.Tick(2)
	if _, err := m.Post([]byte{1}); err == nil {
		t.Error("one place was taken for two slots")
	}
	m.Tick(2)
	if _, err := m.Post([]byte{2, 1}); err != nil {
		t.Fatal(err)
	}
	m.Tick(2)
	if ends := gametest.Received[*wire.End](ann); len(ends) != 1 || !slices.Equal(ends[0].Places, []uint32{2, 1}) {
		t.Errorf("got %v", ends)
	}
}
