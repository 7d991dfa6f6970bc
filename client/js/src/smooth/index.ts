/**
 * Hides the network from a player's eyes. An `Interpolator` draws the others a little in the past, at the
 * tick that a `Buffer` chooses, while a `SteerPredictor` or a `MovePredictor` draws the player's own
 * entity in the present. A `WorldView` wires these together, and is what a game uses.
 * In lockstep, a `Rollback` does the same for a whole `Game`.
 *
 * Nothing here reads a clock: `now` is in milliseconds since any fixed moment, as from `performance.now()`.
 * @module
 */
export { Buffer } from "./buffer.js";
export { defaultEasing, type Easing } from "./easing.js";
export { type Entity, Interpolator } from "./interpolator.js";
export { MovePredictor } from "./move.js";
export type { Point, Pose } from "./point.js";
export { type Game, type Referee, Rollback } from "./rollback.js";
export { type SteerConfig, SteerPredictor } from "./steer.js";
export { SyncError, syncTest } from "./synctest.js";
