import type { Wall } from "../walls/walls.js";
import type { Point } from "./game.js";

/** Anything on one of a map's object layers. Its position is its middle. */
export interface MapObject extends Point {
  readonly id: number;
  readonly name: string;
  readonly class: string;
  readonly layer: string;
  readonly points: readonly (readonly [number, number])[];
  /** Entities can be in it. */
  readonly area: boolean;
  readonly solid: boolean;
  readonly properties: Readonly<Record<string, string>>;
}

/** What a level's designer drew. It is empty in a match without a map. */
export interface GameMap {
  readonly walls: readonly Wall[];
  readonly spawns: readonly (readonly [number, number])[];
  readonly objects: readonly MapObject[];
  readonly properties: Readonly<Record<string, string>>;
}

/** Reads `Setup.map`, in which whatever is empty may be null. */
export function parseMap(json: string): GameMap {
  const empty = { walls: [], spawns: [], objects: [], properties: {} };
  return JSON.parse(json || JSON.stringify(empty), (key, value) => value ?? (key === "properties" ? {} : []));
}
