import { type Edge, Segment, type Solid } from "./edge.js";
import type { Graph } from "./graph.js";
import { type Layout, maxCoordinate } from "./layout.js";
import { maxLegs, sees, slidePoint } from "./point.js";
import {
  type Bounds,
  clampTo,
  distance,
  div,
  dot,
  extent,
  fine,
  holds,
  minus,
  octagon,
  origin,
  over,
  type Point,
  plus,
  same,
  sectors,
  shifted,
} from "./vector.js";

/** The longest way of a circle that is measured in one piece. */
export const maxStride = 1 << 24;

/** Shortens a step to what a circle goes in one piece. */
export const stride = (step: Point): Point =>
  extent(step.x, step.y) > maxStride ? stride(over(step, 2)) : step;

const scratch = new Segment(origin, origin);

/** The walls as circles of one kind meet them. The bounds are those of the centre. */
export class Probe {
  /** The graph for such circles, once a path has needed it. */
  graph: Graph | undefined = undefined;

  constructor(
    readonly layout: Layout,
    readonly open: readonly boolean[],
    readonly bounds: Bounds,
    readonly radius: number,
    readonly z: number,
    readonly ignores: number,
  ) {}

  with({ open = this.open, bounds = this.bounds, radius = this.radius }: Partial<Probe>): Probe {
    return new Probe(this.layout, open, bounds, radius, this.z, this.ignores);
  }

  heeds(solid: Solid): boolean {
    return (solid.layer & this.ignores) === 0 && (solid.door < 0 || !this.open[solid.door]);
  }

  meets(solid: Solid): boolean {
    return this.heeds(solid) && (solid.height === 0 || this.z < solid.height);
  }

  /** The edges near a line that pass a test, in order and each once. */
  near(line: Segment, margin: number, test: (edge: Edge) => boolean): Edge[] {
    const found = this.layout.edgeGrid.gather(line, margin, false).filter(test);
    return found.sort((a, b) => a.number - b.number).filter((edge, i) => edge !== found[i + 1]);
  }

  /** The edges that are in the circle's way, in order. */
  blockers(way: Segment): Edge[] {
    const grid = this.layout.edgeGrid;
    const found: Edge[] = [];
    for (let row = grid.firstRow(way, this.radius); grid.seek(way, this.radius, false, row); row++) {
      for (let i = grid.begin; i < grid.end; i++) {
        const edge = grid.items[i] as Edge;
        if (edge.line.blocks(way, this.radius) && this.meets(edge.solid) && !found.includes(edge))
          found.push(edge);
      }
    }
    return found.length < 2 ? found : found.sort((a, b) => a.number - b.number);
  }

  contains(x: number, y: number): boolean {
    const grid = this.layout.solidGrid;
    grid.seekPlace(x, y);
    for (let i = grid.begin; i < grid.end; i++) {
      const solid = grid.items[i] as Solid;
      if (holds(solid.area, x, y) && solid.locate({ x, y }) !== "outside" && this.meets(solid)) return true;
    }
    return false;
  }

  fits(at: Point): boolean {
    return holds(this.bounds, at.x, at.y) && this.clear(at, at) && !this.contains(at.x, at.y);
  }

  clear(from: Point, to: Point): boolean {
    if (this.radius === 0) return sees(this, from, to);
    return this.clearOf(from.x | 0, from.y | 0, to.x | 0, to.y | 0);
  }

  /** The same for a circle with a radius, from x0, y0 to x1, y1. */
  clearOf(x0: number, y0: number, x1: number, y1: number): boolean {
    if (extent(x1 - x0, y1 - y0) > maxStride) {
      const middle = { x: x0 + div(x1 - x0, 2), y: y0 + div(y1 - y0, 2) };
      return this.clear({ x: x0, y: y0 }, middle) && this.clear(middle, { x: x1, y: y1 });
    }
    const { radius } = this;
    const grid = this.layout.edgeGrid;
    if (
      grid.isEmpty(
        Math.min(x0, x1) - radius,
        Math.min(y0, y1) - radius,
        Math.max(x0, x1) + radius,
        Math.max(y0, y1) + radius,
      )
    )
      return true;
    const way = scratch.set(x0, y0, x1, y1);
    for (let row = grid.firstRow(way, radius); grid.seek(way, radius, false, row); row++) {
      for (let i = grid.begin; i < grid.end; i++) {
        const edge = grid.items[i] as Edge;
        if (edge.line.blocks(way, radius) && this.meets(edge.solid)) return false;
      }
    }
    return true;
  }

  /** The last place on a way that the circle comes to, and the edge that stops it there. */
  sweep(from: Point, to: Point): { stop: Point; edge: Edge } | undefined {
    let low = 0;
    let high = extent(to.x - from.x, to.y - from.y);
    if (high > maxStride) {
      const middle = plus(from, over(minus(to, from), 2));
      return this.sweep(from, middle) ?? this.sweep(middle, to);
    }
    const way = new Segment(from, to);
    const blockers = this.blockers(way);
    if (blockers.length === 0) return undefined;
    // Halving finds the last whole unit that is clear, where solving for it would need roots of 100 bits.
    const isHit = (units: number) => {
      way.cutAt(to, units);
      return ({ line }: Edge) => line.blocks(way, this.radius);
    };
    while (high - low > 1) {
      const middle = (low + high) >> 1;
      if (blockers.some(isHit(middle))) high = middle;
      else low = middle;
    }
    let stop = way.cutAt(to, low).to;
    for (let back = 1; !same(stop, from) && !this.clear(stop, stop); back *= 2) {
      stop = way.cutAt(to, Math.max(0, low - back)).to; // Rounding put it into a wall that the way grazes.
    }
    // At a seam between walls, the face is nearer than the corners that lie in it.
    const edge = blockers.length === 1 ? blockers[0] : nearest(blockers.filter(isHit(high)), stop);
    return edge && { stop, edge };
  }

  /** Whether a circle with a radius fits, and moves straight from x0, y0 to x1, y1. Most do. */
  glides(x0: number, y0: number, x1: number, y1: number): boolean {
    return (
      holds(this.bounds, x0, y0) &&
      holds(this.bounds, x1, y1) &&
      this.clearOf(x0, y0, x1, y1) &&
      !this.contains(x0, y0)
    );
  }

  move(at: Point, wanted: Point): Point {
    const goal = clampTo(this.bounds, wanted);
    if (this.radius === 0) {
      const reached = slidePoint(this, at, goal);
      return same(reached, goal) ? goal : this.free(reached);
    }
    if (this.glides(at.x | 0, at.y | 0, goal.x | 0, goal.y | 0)) return goal;
    return this.slide(this.free(at), minus(goal, clampTo(this.bounds, at)));
  }

  /** It takes a circle that fits. */
  slide(from: Point, step: Point): Point {
    if (extent(step.x, step.y) > maxStride)
      return this.slide(this.slide(from, over(step, 2)), minus(step, over(step, 2)));
    let at = from;
    let to = clampTo(this.bounds, plus(at, step));
    for (let leg = 0; leg < maxLegs; leg++) {
      const met = this.sweep(at, to);
      if (!met) return to;
      at = met.stop;
      const { line } = met.edge;
      const corner = line.corner(at);
      if (corner) {
        const away = minus(at, corner);
        to = shifted(to, away, Math.max(0, dot(minus(at, to), away)), Math.max(1, dot(away, away)), true);
      } else to = line.pushOut(to, Math.sign(line.side(at.x, at.y)), this.radius);
      to = clampTo(this.bounds, to);
      if (dot(minus(to, at), step) <= 0) break; // It is in a corner, and would slide back out.
    }
    return at;
  }

  /** It tries places beside ever more distant edges, until none that is left could be nearer than the best. */
  free(from: Point): Point {
    const at = clampTo(this.bounds, from);
    return this.fits(at) ? at : this.#escape(at);
  }

  #escape(at: Point): Point {
    const [wide, buried, spot] = [
      this.with({ radius: Math.max(this.radius, 1) }),
      this.contains(at.x, at.y),
      new Segment(at, at),
    ];
    let [best, least] = [at, Infinity];
    const attempt = (near: Point) => {
      if (distance(at, near) >= least) return;
      const place = wide.#settle(near);
      // It should stay on its own side of a thin wall.
      const cost = distance(at, place) * (buried || sees(this, at, place) ? 1 : 8);
      if (cost < least && this.fits(place)) [best, least] = [place, cost];
    };
    attempt(at);
    let [reach, tried] = [2 * wide.radius, -1];
    for (
      ;
      tried < 4 * maxCoordinate && least > (tried - wide.radius) * fine;
      [reach, tried] = [2 * reach, reach]
    ) {
      const isNew = (line: Segment) => line.nears(spot, reach) && (tried < 0 || !line.nears(spot, tried));
      for (const { line } of this.near(spot, reach, ({ line, solid }) => this.meets(solid) && isNew(line))) {
        attempt(line.pushOut(line.foot(at), 1, wide.radius));
        attempt(line.pushOut(line.foot(at), -1, wide.radius));
        for (let sector = 0; sector < sectors; sector++)
          attempt(plus(line.from, octagon(sector, wide.radius)));
      }
    }
    return best;
  }

  /** Pushes a circle out of the edges that it overlaps, one after another. It may not succeed. */
  #settle(from: Point): Point {
    let at = from;
    for (let i = 0; i < 2 * maxLegs; i++) {
      at = clampTo(this.bounds, at);
      const line = nearest(this.blockers(new Segment(at, at)), at)?.line;
      if (!line) break;
      const corner = line.corner(at);
      at =
        corner && !same(corner, at)
          ? shifted(corner, minus(at, corner), this.radius * fine, distance(at, corner), true)
          : line.pushOut(at, Math.sign(line.side(at.x, at.y)) | 1, this.radius);
    }
    return at;
  }
}

function nearest(edges: readonly Edge[], at: Point): Edge | undefined {
  let best = edges[0];
  for (const edge of edges)
    if (best && best !== edge && edge.line.distance(at) < best.line.distance(at)) best = edge;
  return best;
}
