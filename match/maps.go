package match

import (
	"cmp"
	"context"

	"github.com/douki/douki/internal/config/parser"
	"github.com/douki/douki/sync/walls"
)

type mapAnswer struct {
	Name  string       `json:"name"`
	Walls []walls.Wall `json:"walls"`
}

// describeMap is douki_map.
func (n *Node) describeMap(_ context.Context, c call) (mapAnswer, error) {
	var request struct {
		Name string `json:"name"`
	}
	if err := cmp.Or(c.decode(&request), n.charge(c)); err != nil {
		return mapAnswer{}, err
	}
	name := parser.Fold(request.Name)
	found, err := n.settings.Maps.Find(name)
	switch {
	case err != nil:
		return mapAnswer{}, failure(notFound, "name: %v", err)
	case found == nil:
		return mapAnswer{}, failure(invalidArgument, "name: missing; give the world.map of the match's label")
	}
	return mapAnswer{name, found.Walls()}, nil
}
