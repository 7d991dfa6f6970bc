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
