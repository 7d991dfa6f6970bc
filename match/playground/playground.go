// Package playground adds Douki's playground to a plugin. One that does not import it carries none of the page.
package playground

import (
	"github.com/douki/douki/internal/playground"
	"github.com/douki/douki/match"
)

// Option has [match.Register] serve the playground whenever DOUKI_PLAYGROUND is true.
func Option() match.Option {
	return match.WithPlayground(match.Playground{
		Name: playground.Name, Route: playground.Route, Handler: playground.Handler,
		NewRules: playground.NewRules, NewReferee: playground.NewReferee, Walls: playground.Walls(),
	})
}
