import {
  type Bounds,
  boundsOf,
  distance,
  div,
  extent,
  fine,
  holds,
  minus,
  normal,
  type Point,
  same,
  scale,
  shifted,
  shorter,
  square,
  times,
} from "./vector.js";

/** A straight line, ready for measuring distances from it. It has plain fields, which engines read much faster than points. */
export class Segment {
  x0 = 0;
  y0 = 0;
  x1 = 0;
  y1 = 0;
  left = 0;
  top = 0;
  right = 0;
  bottom = 0;
  /** To − from, lengthened so that rounding its length up loses next to nothing. */
  alongX = 0;
  alongY = 0;
  length = 0;
  /** The product of that with to − from. */
  end = 0;

  constructor(from: Point, to: Point) {
    this.set(from.x | 0, from.y | 0, to.x | 0, to.y | 0);
  }

  get from(): Point {
    return { x: this.x0, y: this.y0 };
  }

  get to(): Point {
    return { x: this.x1, y: this.y1 };
  }

  set(x0: number, y0: number, x1: number, y1: number): this {
    const x = x1 - x0;
    const y = y1 - y0;
    const shift = Math.max(0, Math.clz32(extent(x, y)) - 9);
    this.x0 = x0;
    this.y0 = y0;
    this.x1 = x1;
    this.y1 = y1;
    this.left = Math.min(x0, x1);
    this.top = Math.min(y0, y1);
    this.right = Math.max(x0, x1);
    this.bottom = Math.max(y0, y1);
    this.alongX = x === 0 && y === 0 ? 1 : x << shift;
    this.alongY = y << shift;
    this.length = (Math.sqrt(square(this.alongX, this.alongY) - 1) | 0) + 1;
    this.end = this.ahead(x1, y1);
    return this;
  }

  /** Ends it after so many units along the longer axis of its whole way. It keeps its direction, though its end is rounded. */
  cutAt(to: Point, units: number): this {
    const whole = Math.max(extent(to.x - this.x0, to.y - this.y0), 1);
    const x = div((to.x - this.x0) * 2 * units, whole);
    const y = div((to.y - this.y0) * 2 * units, whole);
    this.x1 = (this.x0 + x - div(x, 2)) | 0;
    this.y1 = (this.y0 + y - div(y, 2)) | 0;
    this.end = this.ahead(this.x1, this.y1);
    return this;
  }

  /** Whether its box comes within a margin of another's. */
  nears(other: Segment, margin: number): boolean {
    return (
      this.left <= other.right + margin &&
      other.left - margin <= this.right &&
      this.top <= other.bottom + margin &&
      other.top - margin <= this.bottom
    );
  }

  /** A point's distance from the line, times `length`. Its sign tells the two sides apart. */
  side(x: number, y: number): number {
    return this.alongX * (y - this.y0) - this.alongY * (x - this.x0);
  }

  ahead(x: number, y: number): number {
    return this.alongX * (x - this.x0) + this.alongY * (y - this.y0);
  }

  /** The end that is nearest to a point, unless the point is beside the segment. */
  corner(p: Point): Point | undefined {
    const ahead = this.ahead(p.x, p.y);
    if (ahead <= 0) return this.from;
    return ahead >= this.end ? this.to : undefined;
  }

  /** About the nearest point to p. */
  foot(p: Point): Point {
    return this.corner(p) ?? shifted(this.from, minus(this.to, this.from), this.ahead(p.x, p.y), this.end);
  }

  /** In fine units. */
  distance(p: Point): number {
    const corner = this.corner(p);
    return corner ? distance(p, corner) : scale(Math.abs(this.side(p.x, p.y)), fine, this.length);
  }

  /** Whether it is nearer to a point than radius. */
  cuts(x: number, y: number, radius: number): boolean {
    const ahead = this.ahead(x, y);
    if (ahead <= 0) return shorter(x - this.x0, y - this.y0, radius);
    if (ahead >= this.end) return shorter(x - this.x1, y - this.y1, radius);
    return Math.abs(this.side(x, y)) < radius * this.length;
  }

  /** Whether it comes nearer to a way than radius. */
  blocks(way: Segment, radius: number): boolean {
    if (!this.nears(way, radius - 1)) return false;
    const a = way.side(this.x0, this.y0);
    const b = way.side(this.x1, this.y1);
    const width = radius * way.length;
    return (
      (a < width || b < width) && (a > -width || b > -width) && this.#meets(way, radius, a < 0 !== b < 0)
    );
  }

  #meets(way: Segment, radius: number, straddles: boolean): boolean {
    return (
      (straddles && this.side(way.x0, way.y0) * this.side(way.x1, way.y1) < 0) ||
      way.cuts(this.x0, this.y0, radius) ||
      way.cuts(this.x1, this.y1, radius) ||
      this.cuts(way.x0, way.y0, radius) ||
      this.cuts(way.x1, way.y1, radius)
    );
  }

  /** Moves a point at right angles to the line, until it is at least radius away on one side. */
  pushOut(p: Point, side: number, radius: number): Point {
    const depth = Math.max(0, radius * this.length - side * this.side(p.x, p.y));
    return shifted(p, times(normal(minus(this.to, this.from)), side), depth, this.end, true);
  }
}

/** One side of a wall. */
export interface Edge {
  readonly line: Segment;
  readonly solid: Solid;
  readonly number: number;
}

/** A wall, ready for queries. */
export class Solid {
  readonly outline: Segment[] = [];
  readonly area: Bounds;
  /** The sign that a segment's `side` gives within the wall. It is 0 for a wall with no area. */
  readonly inward: number;

  /** The layer is a bit. The door is its number, or −1. */
  constructor(
    points: readonly Point[],
    readonly index: number,
    readonly height: number,
    readonly layer: number,
    readonly door: number,
  ) {
    let area = 0n;
    for (const [i, from] of points.entries()) {
      const to = points[i + 1] ?? points[0] ?? from;
      area += BigInt(from.x * to.y - from.y * to.x);
      if (!same(from, to)) this.outline.push(new Segment(from, to));
    }
    this.area = boundsOf(points);
    this.inward = Math.sign(Number(area));
  }

  /** It counts the edges that lie to one side of a point, so it also serves an outline that crosses itself. */
  locate(p: Point): "outside" | "outline" | "inside" {
    if (!holds(this.area, p.x, p.y)) return "outside";
    let inside = false;
    for (const line of this.outline) {
      const side = line.side(p.x, p.y);
      const rises = line.y1 > p.y;
      if (side === 0 && p.x >= line.left && p.x <= line.right && p.y >= line.top && p.y <= line.bottom)
        return "outline";
      if (rises !== line.y0 > p.y && rises === side > 0) inside = !inside;
    }
    return inside ? "inside" : "outside";
  }
}
