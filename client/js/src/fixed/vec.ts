import * as num from "./num.js";
import { type Num, one, raw } from "./num.js";
import { atan2, cos, sin } from "./trig.js";
import { excess, hypot, productSum, saturate } from "./wide.js";

/** A point or a direction in the plane. */
export interface Vec {
  readonly x: Num;
  readonly y: Num;
}

export const zero: Vec = Object.freeze({ x: num.zero, y: num.zero });

/** a + b, wrapping. */
export function add(a: Vec, b: Vec): Vec {
  return { x: num.add(a.x, b.x), y: num.add(a.y, b.y) };
}

/** a − b, wrapping. */
export function sub(a: Vec, b: Vec): Vec {
  return { x: num.sub(a.x, b.x), y: num.sub(a.y, b.y) };
}

/** v times a number. */
export function scale(v: Vec, by: Num): Vec {
  return { x: num.mul(v.x, by), y: num.mul(v.y, by) };
}

/** The dot product. Its sign is right even when its size stops at `min` or `max`. */
export function dot(a: Vec, b: Vec): Num {
  return raw(saturate(productSum(a.x, b.x, a.y, b.y) / one));
}

/** The cross product: positive when the shorter way from a to b leads from the x axis toward the y axis. */
export function cross(a: Vec, b: Vec): Num {
  return raw(saturate(productSum(a.x, b.y, -a.y, b.x) / one));
}

/** The length, with no overflow in between. */
export function len(v: Vec): Num {
  return distance(zero, v);
}

/** The distance between two points, with no overflow in between. */
export function distance(a: Vec, b: Vec): Num {
  return raw(saturate(hypot(b.x - a.x, b.y - a.y)));
}

/** Whether two points are at most `radius` apart. It is exact, and quicker than `distance`. */
export function within(a: Vec, b: Vec, radius: Num): boolean {
  const x = Math.abs(b.x - a.x);
  const y = Math.abs(b.y - a.y);
  return x <= radius && y <= radius && excess(x, y, radius) <= 0;
}

/** v stretched or shrunk to a length; `one` gives a unit vector. The zero vector stays as it is. */
export function withLen(v: Vec, length: Num): Vec {
  return along(v.x, v.y, length);
}

/** The point that lies `step` from `from` on the way to `target`, or the target if it is that near. */
export function toward(from: Vec, target: Vec, step: Num): Vec {
  if (within(from, target, step)) return { x: target.x, y: target.y };
  return add(from, along(target.x - from.x, target.y - from.y, step));
}

/** a at a share of 0 and b at `one`. */
export function lerp(a: Vec, b: Vec, share: Num): Vec {
  return { x: num.lerp(a.x, b.x, share), y: num.lerp(a.y, b.y, share) };
}

/** The angle from the x axis, as `atan2` gives it. */
export function angle(v: Vec): Num {
  return atan2(v.y, v.x);
}

/** v turned by an angle in radians, from the x axis toward the y axis. */
export function rotate(v: Vec, by: Num): Vec {
  const c = cos(by);
  const s = sin(by);
  return { x: cross(v, { x: s, y: c }), y: dot(v, { x: s, y: c }) };
}

function along(x: number, y: number, length: Num): Vec {
  // At 30 bits, even the shortest vector has a precise length, and the longest has one that fits.
  const spare = Math.clz32(Math.max(Math.abs(x), Math.abs(y)));
  if (spare === 32) return zero;
  const factor = ((1 << spare) >>> 0) / 4;
  const wideX = raw(x * factor);
  const wideY = raw(y * factor);
  const size = raw(hypot(wideX, wideY));
  return { x: num.mulDiv(wideX, length, size), y: num.mulDiv(wideY, length, size) };
}
