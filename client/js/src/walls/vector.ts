// The arithmetic of sync/walls in Go. Every number is whole and within 2^53, where a double is exact.

import type { Point } from "../smooth/point.js";

export { minus, origin, type Point, plus, times } from "../smooth/point.js";

/** The parts of a unit in which lengths are summed and bodies are pushed. */
export const fine = 256;
/** The length of a direction. */
export const one = 1 << 14;

/** Adding 0 turns −0 into 0, which engines keep as a small integer. */
export const div = (a: number, b: number): number => Math.trunc(a / b) + 0;
export const clamp = (n: number, low: number, high: number): number => Math.min(Math.max(n, low), high);
/** Rounded down. IEEE 754 makes it exact below 2^52. */
export const root = (n: number): number => Math.floor(Math.sqrt(n));

export const whole = ({ x, y }: Point): Point => ({ x: x | 0, y: y | 0 });
export const same = (v: Point, w: Point): boolean => v.x === w.x && v.y === w.y;
export const over = (v: Point, n: number): Point => ({ x: div(v.x, n), y: div(v.y, n) });
export const dot = (v: Point, w: Point): number => v.x * w.x + v.y * w.y;
export const normal = (v: Point): Point => ({ x: -v.y, y: v.x });
export const extent = (x: number, y: number): number => Math.max(Math.abs(x), Math.abs(y));
export const square = (x: number, y: number): number => x * x + y * y;
export const shorter = (x: number, y: number, than: number): boolean => x * x + y * y < than * than;

/** Rounded down. A long vector's is right to one part in a million. */
export function length(x: number, y: number): number {
  return Math.abs(x) < 1 << 25 && Math.abs(y) < 1 << 25 ? Math.sqrt(x * x + y * y) | 0 : longLength(x, y);
}

const longLength = (x: number, y: number): number => length(div(x, 16), div(y, 16)) * 16;

/** In fine units. */
export const distance = (v: Point, w: Point): number => length((w.x - v.x) * fine, (w.y - v.y) * fine);

/** It has the length `one`, unless x and y are zero. */
export function direction(x: number, y: number): Point {
  if (extent(x, y) >= 1 << 25) return direction(div(x, 16), div(y, 16));
  const factor = extent(x, y) < one ? 1024 : 1;
  const size = Math.max(length(x * factor, y * factor), 1);
  return { x: div(x * factor * one, size), y: div(y * factor * one, size) };
}

/** n × times / by, rounded towards zero or away from it. Only n may be negative. */
export function scale(n: number, times: number, by: number, away = false): number {
  const product = Math.abs(n) * times;
  if (product <= Number.MAX_SAFE_INTEGER) return Math.sign(n) * (away ? Math.ceil : Math.floor)(product / by);
  return (
    Math.sign(n) * Number((BigInt(Math.abs(n)) * BigInt(times) + BigInt(away ? by - 1 : 0)) / BigInt(by))
  );
}

/** from + v × times / by, with the step rounded towards zero or away from it. */
export function shifted(from: Point, v: Point, times: number, by: number, away = false): Point {
  return { x: from.x + scale(v.x, times, by, away), y: from.y + scale(v.y, times, by, away) };
}

/** Min x, min y, max x and max y. */
export type Bounds = readonly [number, number, number, number];

export const wholePlane: Bounds = [-0x80000000, -0x80000000, 0x7fffffff, 0x7fffffff];

export function clampTo(bounds: Bounds, { x, y }: Point): Point {
  return { x: clamp(x, bounds[0], bounds[2]), y: clamp(y, bounds[1], bounds[3]) };
}

export function holds(bounds: Bounds, x: number, y: number): boolean {
  return x >= bounds[0] && y >= bounds[1] && x <= bounds[2] && y <= bounds[3];
}

export function boundsOf(points: readonly Point[]): Bounds {
  const { x, y } = points[0] ?? { x: 0, y: 0 };
  return points.reduce<Bounds>(
    (b, p) => [Math.min(b[0], p.x), Math.min(b[1], p.y), Math.max(b[2], p.x), Math.max(b[3], p.y)],
    [x, y, x, y],
  );
}

export const sectors = 8;

/** The direction in which an octagon's side faces. Its point n lies between sides n and n + 1. */
export function compass(side: number): Point {
  return {
    x: [1, 1, 0, -1, -1, -1, 0, 1][side % sectors] ?? 0,
    y: [0, 1, 1, 1, 0, -1, -1, -1][side % sectors] ?? 0,
  };
}

/** A point of the smallest octagon that holds a circle. */
export function octagon(sector: number, radius: number): Point {
  const [straight, slanted] = [compass((sector + 1) & ~1), compass(sector | 1)];
  const aside = div(radius * 27146, 65536) + 1; // tan 22.5°
  return {
    x: straight.x * radius + (slanted.x - straight.x) * aside,
    y: straight.y * radius + (slanted.y - straight.y) * aside,
  };
}
