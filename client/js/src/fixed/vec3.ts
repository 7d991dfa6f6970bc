import * as num from "./num.js";
import { type Num, one, raw } from "./num.js";
import { excess, hypot, productSum, saturate } from "./wide.js";

/** A point or a direction in space. It rounds and overflows as a Vec does. */
export interface Vec3 {
  readonly x: Num;
  readonly y: Num;
  readonly z: Num;
}

export const zero: Vec3 = Object.freeze({ x: num.zero, y: num.zero, z: num.zero });

/** a + b, wrapping. */
export function add(a: Vec3, b: Vec3): Vec3 {
  return { x: num.add(a.x, b.x), y: num.add(a.y, b.y), z: num.add(a.z, b.z) };
}

/** a − b, wrapping. */
export function sub(a: Vec3, b: Vec3): Vec3 {
  return { x: num.sub(a.x, b.x), y: num.sub(a.y, b.y), z: num.sub(a.z, b.z) };
}

/** v times a number. */
export function scale(v: Vec3, by: Num): Vec3 {
  return { x: num.mul(v.x, by), y: num.mul(v.y, by), z: num.mul(v.z, by) };
}

/** The dot product. Its sign is right even when its size stops at `min` or `max`. */
export function dot(a: Vec3, b: Vec3): Num {
  return raw(saturate(productSum(a.x, b.x, a.y, b.y, a.z, b.z) / one));
}

/** The cross product: the x axis crossed with the y axis is the z axis. */
export function cross(a: Vec3, b: Vec3): Vec3 {
  const part = (p: Num, q: Num, r: Num, s: Num) => raw(saturate(productSum(p, q, -r, s) / one));
  return { x: part(a.y, b.z, a.z, b.y), y: part(a.z, b.x, a.x, b.z), z: part(a.x, b.y, a.y, b.x) };
}

/** The length, with no overflow in between. */
export function len(v: Vec3): Num {
  return distance(zero, v);
}

/** The distance between two points, with no overflow in between. */
export function distance(a: Vec3, b: Vec3): Num {
  return raw(saturate(hypot(b.x - a.x, b.y - a.y, b.z - a.z)));
}

/** Whether two points are at most `radius` apart. It is exact, and quicker than `distance`. */
export function within(a: Vec3, b: Vec3, radius: Num): boolean {
  return radius >= 0 && excess(b.x - a.x, b.y - a.y, radius, b.z - a.z) <= 0;
}

/** v stretched or shrunk to a length; `one` gives a unit vector. The zero vector stays as it is. */
export function withLen(v: Vec3, length: Num): Vec3 {
  return heading(zero, v, length);
}

/** The point that lies `step` from `from` on the way to `target`, or the target if it is that near. */
export function toward(from: Vec3, target: Vec3, step: Num): Vec3 {
  if (within(from, target, step)) return { x: target.x, y: target.y, z: target.z };
  return add(from, heading(from, target, step));
}

/** a at a share of 0 and b at `one`. */
export function lerp(a: Vec3, b: Vec3, share: Num): Vec3 {
  return { x: num.lerp(a.x, b.x, share), y: num.lerp(a.y, b.y, share), z: num.lerp(a.z, b.z, share) };
}

function heading(from: Vec3, to: Vec3, length: Num): Vec3 {
  const [x, y, z] = [to.x - from.x, to.y - from.y, to.z - from.z];
  // At 30 bits, even the shortest vector has a precise length, and the longest has one that fits.
  const factor = ((1 << Math.clz32(Math.max(Math.abs(x), Math.abs(y), Math.abs(z)))) >>> 0) / 4;
  const wide = { x: raw(x * factor), y: raw(y * factor), z: raw(z * factor) };
  const size = len(wide);
  return {
    x: num.mulDiv(wide.x, length, size),
    y: num.mulDiv(wide.y, length, size),
    z: num.mulDiv(wide.z, length, size),
  };
}
