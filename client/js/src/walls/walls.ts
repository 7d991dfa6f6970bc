import type { Point } from "../smooth/point.js";
import {
  cross,
  dot,
  type Edge,
  isInside,
  minus,
  pointOf,
  pushOut,
  sign,
  type Touch,
  touchOf,
  type Vector,
} from "./edge.js";

/** How many straight pieces one slide may have. */
const maxLegs = 4;

/** Min x, min y, max x and max y. */
export type Bounds = readonly [number, number, number, number];

/** A solid polygon. Its outline is solid too. */
export interface Wall {
  readonly points: readonly (readonly [number, number])[];
  /** The z from which things pass over it. 0 is a wall that nothing passes over. */
  readonly height: number;
}

interface Outline {
  readonly edges: readonly Edge[];
  readonly inward: bigint;
  readonly height: number;
}

const vectorOf = (x: number, y: number): Vector => ({ x: BigInt(x), y: BigInt(y) });

function outlineOf({ points, height }: Wall): Outline {
  const edges = points.flatMap(([x, y], i): Edge[] => {
    const [nextX, nextY] = points[(i + 1) % points.length] ?? [x, y];
    const box = [Math.min(x, nextX), Math.min(y, nextY), Math.max(x, nextX), Math.max(y, nextY)] as const;
    return x === nextX && y === nextY ? [] : [{ from: vectorOf(x, y), to: vectorOf(nextX, nextY), box }];
  });
  return { edges, height, inward: sign(edges.reduce((area, { from, to }) => area + cross(from, to), 0n)) };
}

/** A map's walls. Its answers are exactly the server's. All coordinates are whole numbers. */
export class Walls {
  readonly #outlines: readonly Outline[];

  constructor(readonly list: readonly Wall[]) {
    this.#outlines = list.map(outlineOf);
  }

  /**
   * Gives where a point at height z ends up that heads for a goal. It keeps a unit away from walls, slides along those
   * that it meets, and stays within the bounds. However far the goal is, it passes through no wall.
   */
  slide(from: Point, goal: Point, z: number, [minX, minY, maxX, maxY]: Bounds): Point {
    const clamp = ({ x, y }: Vector) =>
      vectorOf(Math.min(Math.max(Number(x), minX), maxX), Math.min(Math.max(Number(y), minY), maxY));
    const isFree = (a: Vector, b: Vector) => this.#firstTouches(a, b, z).length === 0;
    let [at, to] = [vectorOf(from.x, from.y), clamp(vectorOf(goal.x, goal.y))];
    const heading = minus(to, at);
    for (let leg = 0; leg < maxLegs; leg++) {
      const turns = this.#firstTouches(at, to, z).map((touch): [Vector, Vector] => {
        const stop = clamp(pushOut(touch, pointOf(touch, at, to)));
        return [isFree(at, stop) ? stop : at, clamp(pushOut(touch, to))];
      });
      // Where walls adjoin, a corner also has sides that lie within the other wall. Only a true one gives a free way on.
      [at, to] = turns.find((turn) => turns.length > 1 && isFree(...turn)) ?? turns[0] ?? [to, to];
      if (dot(minus(to, at), heading) <= 0n) break;
    }
    return { x: Number(at.x), y: Number(at.y) };
  }

  /** The edges that a path meets first, in their order. There are several where it meets a corner. */
  #firstTouches(from: Vector, to: Vector, z: number): Touch[] {
    const [xs, ys] = [
      [Number(from.x), Number(to.x)],
      [Number(from.y), Number(to.y)],
    ];
    const [left, top, right, bottom] = [Math.min(...xs), Math.min(...ys), Math.max(...xs), Math.max(...ys)];
    let first: Touch[] = [];
    for (const { edges, inward, height } of this.#outlines) {
      if (height !== 0 && z >= height) continue;
      for (const edge of edges) {
        const { box } = edge;
        if (box[0] > right || box[2] < left || box[1] > bottom || box[3] < top) continue;
        const touch = touchOf(edge, inward, from, to);
        if (!touch) continue;
        const order = first[0] ? touch.before * first[0].whole - first[0].before * touch.whole : -1n;
        if (order <= 0n && !isInside(edges, from)) first = order < 0n ? [touch] : [...first, touch];
      }
    }
    return first;
  }
}
