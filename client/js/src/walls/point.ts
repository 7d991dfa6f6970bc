// How a point meets walls. A ray may span the whole plane, so what touches a wall is worked out in bigints.

import { type Edge, Segment } from "./edge.js";
import type { Probe } from "./probe.js";
import { clampTo, extent, type Point } from "./vector.js";

/** How many straight pieces one slide may have. */
export const maxLegs = 4;

/** A ray meeting an edge, after before/whole of its length. `near` is the sign of the side that it came from. */
interface Touch {
  readonly edge: Edge;
  readonly near: bigint;
  readonly before: bigint;
  readonly whole: bigint;
}

const sign = (n: bigint): bigint => BigInt(n > 0n) - BigInt(n < 0n);

/** (b − a) × (p − a). */
function side(a: Point, b: Point, p: Point): bigint {
  return BigInt(b.x - a.x) * BigInt(p.y - a.y) - BigInt(b.y - a.y) * BigInt(p.x - a.x);
}

/** It rules out most edges with plain numbers, where those are exact. */
function misses({ line }: Edge, from: Point, to: Point): boolean {
  const x = to.x - from.x;
  const y = to.y - from.y;
  if (line.left > Math.max(from.x, to.x) || line.right < Math.min(from.x, to.x)) return true;
  if (line.top > Math.max(from.y, to.y) || line.bottom < Math.min(from.y, to.y)) return true;
  const a = x * (line.y0 - from.y) - y * (line.x0 - from.x);
  const b = x * (line.y1 - from.y) - y * (line.x1 - from.x);
  return extent(x, y) <= 1 << 24 && (a * b > 0 || line.side(from.x, from.y) * line.side(to.x, to.y) > 0);
}

function touchOf(edge: Edge, from: Point, to: Point, fromZ: number, toZ: number): Touch | undefined {
  if (misses(edge, from, to)) return undefined;
  const { line, solid } = edge;
  const [start, end] = [side(line.from, line.to, from), side(line.from, line.to, to)];
  // A ray that starts on the edge may leave the wall, and not enter it.
  const near = sign(start) || BigInt(-solid.inward);
  const [before, whole] = [near * start, near * (start - end)];
  const reaches = near * end <= 0n && whole > 0n && side(from, to, line.from) * side(from, to, line.to) <= 0n;
  const low = solid.height === 0 || BigInt(toZ - fromZ) * before < BigInt(solid.height - fromZ) * whole;
  const buried = () => (solid.height === 0 || fromZ < solid.height) && solid.locate(from) === "inside";
  return reaches && low && !buried() ? { edge, near, before, whole } : undefined;
}

/** Rounded towards the ray's start. */
export function pointOf({ before, whole }: Touch, from: Point, to: Point): Point {
  const part = (n: number) => Number((BigInt(n) * before) / whole);
  return { x: from.x + part(to.x - from.x), y: from.y + part(to.y - from.y) };
}

/** Moves a point at right angles to the edge, until it is just on the near side. */
function pushOut({ edge: { line }, near }: Touch, p: Point): Point {
  const depth = 1n - near * side(line.from, line.to, p);
  if (depth <= 0n) return p;
  const [x, y] = [BigInt(line.to.x - line.from.x), BigInt(line.to.y - line.from.y)];
  const square = x * x + y * y;
  const awayFromZero = (n: bigint) => Number((n * depth + sign(n) * (square - 1n)) / square);
  return { x: p.x + awayFromZero(-near * y), y: p.y + awayFromZero(near * x) };
}

/** The edges that a ray meets first, in their order. There are several where it meets a corner. */
export function firstTouches(probe: Probe, from: Point, to: Point, fromZ = probe.z, toZ = fromZ): Touch[] {
  let first: Touch[] = [];
  for (const edge of probe.near(
    new Segment(from, to),
    0,
    (edge) => probe.heeds(edge.solid) && !misses(edge, from, to),
  )) {
    const touch = touchOf(edge, from, to, fromZ, toZ);
    if (!touch) continue;
    const order = first[0] ? touch.before * first[0].whole - first[0].before * touch.whole : -1n;
    if (order <= 0n) first = order < 0n ? [touch] : [...first, touch];
  }
  return first;
}

/** Whether a level ray meets nothing. */
export function sees(probe: Probe, from: Point, to: Point): boolean {
  const edges = probe.layout.edgeGrid.gather(new Segment(from, to), 0, false);
  return !edges.some((edge) => probe.heeds(edge.solid) && touchOf(edge, from, to, probe.z, probe.z));
}

export function slidePoint(probe: Probe, from: Point, goal: Point): Point {
  let [at, to] = [from, goal];
  for (let leg = 0; leg < maxLegs; leg++) {
    const turns = firstTouches(probe, at, to).map((touch): [Point, Point] => {
      const stop = clampTo(probe.bounds, pushOut(touch, pointOf(touch, at, to)));
      return [sees(probe, at, stop) ? stop : at, clampTo(probe.bounds, pushOut(touch, to))];
    });
    if (!turns[0]) return to;
    // Where walls adjoin, a corner also has sides that lie within the other wall. Only a true one gives a free way on.
    [at, to] = turns.find((turn) => turns.length > 1 && sees(probe, ...turn)) ?? turns[0];
    const onward =
      BigInt(to.x - at.x) * BigInt(goal.x - from.x) + BigInt(to.y - at.y) * BigInt(goal.y - from.y);
    if (onward <= 0n) break; // It is in a corner, and would slide back out.
  }
  return at;
}
