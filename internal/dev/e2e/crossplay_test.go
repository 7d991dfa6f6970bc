package e2e

import (
	"testing"

	"github.com/douki/douki/internal/dev/crossplay"
	"github.com/douki/douki/internal/dev/devserver"
)

func TestMakeCrossplay(t *testing.T) {
	t.Parallel()
	first := startServer(t, devserver.Options{})
	second := startServer(t, devserver.Options{DatabaseURL: first.DatabaseURL()})
	players, err := crossplay.Run(t.Context(), [2]*devserver.Server{first, second}, t.Output())
	check(t, err)
	check(t, crossplay.Check(players))
}
