/** A position on screen, in world units. Its floats are for drawing, not for lockstep state. */
export interface Point {
  readonly x: number;
  readonly y: number;
}

export const origin: Point = { x: 0, y: 0 };

export function plus(p: Point, q: Point): Point {
  return { x: p.x + q.x, y: p.y + q.y };
}

export function minus(p: Point, q: Point): Point {
  return { x: p.x - q.x, y: p.y - q.y };
}

export function times(p: Point, factor: number): Point {
  return { x: p.x * factor, y: p.y * factor };
}

export function length(p: Point): number {
  return Math.hypot(p.x, p.y);
}

export function clamp(value: number, low: number, high: number): number {
  return Math.min(Math.max(value, low), high);
}

/** An entity's height and facing as they are to be drawn, in a world of three dimensions. */
export interface Pose {
  readonly z: number;
  /** From 0 up to 65,536, the full turn. */
  readonly yaw: number;
}

const fullTurn = 65536;

/** It turns the short way round. */
export function turnedToward(from: Pose, to: Pose, share: number): Pose {
  const turn = to.yaw - from.yaw;
  const yaw = from.yaw + (turn - fullTurn * Math.round(turn / fullTurn)) * share;
  return { z: from.z + (to.z - from.z) * share, yaw: yaw - fullTurn * Math.floor(yaw / fullTurn) };
}
