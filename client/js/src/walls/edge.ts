// The exact arithmetic of sync/walls in Go. Its products pass 2^53, so it is in bigints.

export interface Vector {
  readonly x: bigint;
  readonly y: bigint;
}

export interface Edge {
  readonly from: Vector;
  readonly to: Vector;
  /** The least and the greatest x and y, as numbers, since most edges are passed over by these alone. */
  readonly box: readonly [number, number, number, number];
}

/** A path meeting an edge, after before/whole of its length. `near` is the sign of the side that it came from. */
export interface Touch {
  readonly edge: Edge;
  readonly near: bigint;
  readonly before: bigint;
  readonly whole: bigint;
}

export const sign = (n: bigint): bigint => BigInt(n > 0n) - BigInt(n < 0n);
export const minus = (v: Vector, w: Vector): Vector => ({ x: v.x - w.x, y: v.y - w.y });
export const cross = (v: Vector, w: Vector): bigint => v.x * w.y - v.y * w.x;
export const dot = (v: Vector, w: Vector): bigint => v.x * w.x + v.y * w.y;

const side = ({ from, to }: Edge, p: Vector): bigint => cross(minus(to, from), minus(p, from));

/** `inward` is the sign of the side that is within the wall. A path that starts on the edge may leave the wall, and not enter it. */
export function touchOf(edge: Edge, inward: bigint, from: Vector, to: Vector): Touch | undefined {
  const [start, end, heading] = [side(edge, from), side(edge, to), minus(to, from)];
  const near = sign(start) || -inward;
  const touch = { edge, near, before: near * start, whole: near * (start - end) };
  const straddles = cross(heading, minus(edge.from, from)) * cross(heading, minus(edge.to, from)) <= 0n;
  return near * end <= 0n && touch.whole > 0n && straddles ? touch : undefined;
}

/** Rounded towards the path's start. */
export function pointOf({ before, whole }: Touch, from: Vector, to: Vector): Vector {
  return { x: from.x + ((to.x - from.x) * before) / whole, y: from.y + ((to.y - from.y) * before) / whole };
}

/** Moves a point at right angles to the edge, until it is just on the near side. */
export function pushOut({ edge, near }: Touch, p: Vector): Vector {
  const depth = 1n - near * side(edge, p);
  if (depth <= 0n) return p;
  const along = minus(edge.to, edge.from);
  const square = dot(along, along);
  const awayFromZero = (n: bigint) => (n * depth + sign(n) * (square - 1n)) / square;
  return { x: p.x + awayFromZero(-near * along.y), y: p.y + awayFromZero(near * along.x) };
}

/** A point on the outline is not inside. */
export function isInside(outline: readonly Edge[], p: Vector): boolean {
  let inside = false;
  for (const edge of outline) {
    const [which, rises] = [side(edge, p), edge.to.y > p.y];
    if (which === 0n && dot(minus(edge.from, p), minus(edge.to, p)) <= 0n) return false;
    if (rises !== edge.from.y > p.y && rises === which > 0n) inside = !inside;
  }
  return inside;
}
