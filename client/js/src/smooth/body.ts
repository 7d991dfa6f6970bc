import { type Bounds, Walls } from "../walls/walls.js";
import type { World } from "../wire/douki_pb.js";
import { clamp, minus, type Point, plus } from "./point.js";

/** The player's own entity as the walls meet it. */
export class OwnBody {
  z = 0;
  #radius = 0;
  /** Kept apart from the walls, since doors may open before the game has fetched those. */
  #open: number[] = [];
  #given: Walls | undefined;
  /** The same with the bounds and the doors. Undefined for a point with no walls. */
  walls: Walls | undefined;

  constructor(private bounds: Bounds = [-0x80000000, -0x80000000, 0x7fffffff, 0x7fffffff]) {}

  setBounds(bounds: Bounds): void {
    this.bounds = bounds;
    this.setWalls(this.#given);
  }

  setWalls(walls: Walls | undefined): void {
    this.#given = walls;
    this.walls = (walls ?? (this.#radius > 0 ? new Walls() : undefined))
      ?.within(this.bounds)
      .withOpen(this.#open);
  }

  /** A World that the game parsed from JSON itself has no lists where they are empty. */
  receive({ radius, opened = [], closed = [] }: World): void {
    if (radius === undefined && opened.length + closed.length === 0) return;
    this.#radius = radius ?? this.#radius;
    this.#open = [...new Set([...this.#open.filter((door) => !closed.includes(door)), ...opened])];
    this.setWalls(this.#given);
  }

  /** The server's slide, on whole units. It keeps the fraction, which rounds to the same place again. */
  slide(from: Point, { x, y }: Point): Point {
    const [minX, minY, maxX, maxY] = this.bounds;
    const to = { x: clamp(x, minX, maxX), y: clamp(y, minY, maxY) };
    if (!this.walls) return to;
    const circle = { x: coordinate(from.x), y: coordinate(from.y), radius: this.#radius, z: this.z };
    const goal = { x: coordinate(to.x), y: coordinate(to.y) };
    return plus(to, minus(this.walls.move(circle, goal), goal));
  }
}

/** The nearest number that the wire can carry. */
export function coordinate(value: number): number {
  return clamp(Math.round(value), -0x80000000, 0x7fffffff) | 0;
}
