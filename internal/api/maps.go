package api

import (
	"context"

	"github.com/douki/douki/internal/config/parser"
	"github.com/douki/douki/internal/failure"
	"github.com/douki/douki/sync/walls"
)

type mapAnswer struct {
	Name  string       `json:"name"`
	Walls []walls.Wall `json:"walls"`
}

// describeMap is douki_map.
func (a *API) describeMap(_ context.Context, c Call) (mapAnswer, error) {
	var request struct {
		Name string `json:"name"`
	}
	if err := c.decode(&request); err != nil {
		return mapAnswer{}, err
	}
	name := parser.Fold(request.Name)
	found, err := a.node.Maps().Find(name)
	switch {
	case err != nil:
		return mapAnswer{}, failure.New(failure.NotFound, "name: %v", err)
	case found == nil:
		return mapAnswer{}, failure.New(failure.InvalidArgument, "name: missing; give the world.map of the match's label")
	}
	return mapAnswer{name, found.Walls.Walls()}, nil
}
