package main

import (
	"encoding/json"

	"github.com/douki/douki/examples/gold/generated"
	"github.com/douki/douki/game"
	"github.com/douki/douki/sync/declared"
)

// Migrate reads the JSON that this game saved before it had a game.proto. A new game needs none.
func (zone) Migrate(old game.Stored) (declared.Message, error) {
	var saved struct{ Gold, Visits uint32 }
	err := json.Unmarshal(old.Data, &saved)
	if old.Match {
		return &generated.Zone{Visits: saved.Visits}, err
	}
	return &generated.Hero{Gold: saved.Gold, Welcomed: true}, err
}
