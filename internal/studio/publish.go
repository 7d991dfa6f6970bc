package studio

import (
	"context"
	"encoding/json"
	"slices"
	"time"
)

// Node is a running server.
type Node struct {
	URL, HTTPKey string
	// Call runs an RPC with the HTTP key.
	Call func(ctx context.Context, rpc string, request any) ([]byte, error)
}

// Version is one version of one game.
type Version struct{ Game, ID string }

func (v Version) String() string { return v.Game + " " + v.ID }

// Catalogue is what a node knows of published games.
type Catalogue struct {
	Development bool
	Games       []Published
}

// Published is one game's versions, newest first.
type Published struct {
	Name, Active, Previous string
	Versions               []Registered
}

// Registered is a version, with the workers that the node has of it.
type Registered struct {
	Version      string
	RegisteredAt time.Time `json:"registered_at"`
	Workers      int
	InUse        bool `json:"in_use"`
}

// Game is empty if the node knows none of that name.
func (c Catalogue) Game(name string) Published {
	for _, game := range c.Games {
		if game.Name == name {
			return game
		}
	}
	return Published{}
}

// needs reports whether a version is active, or a match of the node still runs it.
func (c Catalogue) needs(v Version) bool {
	game := c.Game(v.Game)
	return game.Active == v.ID || slices.ContainsFunc(game.Versions, func(r Registered) bool { return r.Version == v.ID && r.InUse })
}

// Request is what douki_publish takes.
type Request struct {
	Action      string `json:"action"`
	Game        string `json:"game,omitempty"`
	Version     string `json:"version,omitempty"`
	Development bool   `json:"development,omitempty"`
}

// Publish calls douki_publish.
func (n Node) Publish(ctx context.Context, request Request) (c Catalogue, err error) {
	answer, err := n.Call(ctx, "douki_publish", request)
	if err == nil {
		err = json.Unmarshal(answer, &c)
	}
	return c, err
}
