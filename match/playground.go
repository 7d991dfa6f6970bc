package match

import (
	"maps"
	"net/http"

	"github.com/heroiclabs/nakama-common/runtime"

	"github.com/douki/douki/internal/config/operator"
	"github.com/douki/douki/internal/tiled"
	"github.com/douki/douki/sync/walls"
)

// Playground is a page, and the game that it plays. Package match/playground has Douki's.
type Playground struct {
	// Name is that of its rules, its referee and its map.
	Name       string
	NewRules   func() Game
	NewReferee NewReferee
	Walls      *walls.Map
	Route      string
	// Handler is given the node's public WebTransport address, or "".
	Handler func(webTransport string) func(http.ResponseWriter, *http.Request)
}

// WithPlayground gives the page that DOUKI_PLAYGROUND turns on.
func WithPlayground(p Playground) Option {
	return func(n *Node) error {
		n.playground = &p
		return nil
	}
}

// addPlayground leaves a studio's own code and map of that name alone.
func (n *Node) addPlayground(initializer runtime.Initializer, settings *operator.Settings) error {
	p := n.playground
	if p == nil || !settings.Playground {
		return nil
	}
	// These fail only if the name is taken.
	_, _ = WithGame(p.Name, p.NewRules)(n), WithReferee(p.Name, p.NewReferee)(n)
	found := tiled.Maps{p.Name: {Walls: p.Walls}}
	maps.Copy(found, settings.Maps)
	settings.Maps = found
	return initializer.RegisterHttp(p.Route, p.Handler(settings.WebTransport.Public), http.MethodGet, http.MethodHead)
}
