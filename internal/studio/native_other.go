//go:build !linux

package studio

import "context"

// Nakama loads plugins only on Linux.
func newNative(ctx context.Context, g *Game, options DevOptions) (server, error) {
	return newCompose(ctx, g, options)
}
