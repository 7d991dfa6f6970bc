// Package smooth hides the network from a player's eyes.
//
// In a world, an [Interpolator] draws the others a little in the past, at the tick that a [Buffer]
// chooses, while a [SteerPredictor] or a [MovePredictor] draws the player's own entity in the
// present. The client's WorldView wires these together, and is what a game uses.
// In lockstep, rollback does the same for the whole game.
//
// Nothing here reads a clock: `now` is the time since any fixed moment. Nothing is safe for
// concurrent use.
package smooth
