import { type Edge, Segment, Solid } from "./edge.js";
import type { Graph } from "./graph.js";
import { Grid } from "./grid.js";
import { type Bounds, boundsOf, extent } from "./vector.js";

/** It keeps the product of two distances among the walls within 53 bits. */
export const maxCoordinate = 1 << 24;

/** A solid polygon. Its outline is solid too, so two points make a thin wall. */
export interface Wall {
  readonly points: readonly (readonly [number, number])[];
  /** The z from which things pass over it. 0 is a wall that nothing passes over. */
  readonly height?: number;
  /** From 0 to 31. A circle that ignores the layer passes through. */
  readonly layer?: number;
  /** Names a wall that can open. Walls with one name open together. */
  readonly door?: string;
}

/** What the Walls made from one list share, whatever their bounds and doors. */
export class Layout {
  readonly doors: readonly string[];
  readonly edges: Edge[] = [];
  readonly area: Bounds;
  readonly edgeGrid: Grid<Edge>;
  /** It finds the walls that may hold a point. */
  readonly solidGrid: Grid<Solid>;
  readonly heights: readonly number[];
  readonly graphs = new Map<string, Graph>();

  constructor(readonly list: readonly Wall[]) {
    this.doors = [...new Set(list.flatMap(({ door }) => door || []))];
    this.heights = [...new Set(list.map(({ height = 0 }) => height))];
    const solids = list.map(({ points, height = 0, layer = 0, door = "" }, index) => {
      const wrong = points.find(([x, y]) => (x | 0) !== x || (y | 0) !== y || extent(x, y) > maxCoordinate);
      if (wrong)
        throw new RangeError(
          `wall ${index + 1}: the point ${wrong} is not whole numbers within ${maxCoordinate} of 0`,
        );
      if ((layer & 31) !== layer)
        throw new RangeError(`wall ${index + 1}: the layer ${layer} is not from 0 to 31`);
      const corners = points.map(([x, y]) => ({ x, y }));
      return new Solid(corners, index, height, 1 << layer, this.doors.indexOf(door));
    });
    for (const solid of solids) {
      for (const line of solid.outline) this.edges.push({ line, solid, number: this.edges.length });
    }
    this.area = boundsOf(this.edges.map(({ line }) => line.from));
    this.edgeGrid = new Grid(this.area, this.edges, ({ line }) => line, false);
    this.solidGrid = new Grid(
      this.area,
      solids,
      ({ area: [x0, y0, x1, y1] }) => new Segment({ x: x0, y: y0 }, { x: x1, y: y1 }),
      true,
    );
  }
}
