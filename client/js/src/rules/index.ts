/**
 * The types of a game's rules. Generated code gives them the game, as `Match` and `Entity`.
 * @module
 */
export type { AnyEntity, Body, Entity, EntityOf, Player, Visibility } from "./entity.js";
export type { Game, Kind, Point } from "./game.js";
export type { GameMap, MapObject } from "./level.js";
export type { Match } from "./match.js";
export type { Nakama } from "./nakama.js";
export type { Random } from "./random.js";
export type * from "./rules.js";
