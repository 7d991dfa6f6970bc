import { Segment } from "./edge.js";
import { Grid } from "./grid.js";
import { maxStride, type Probe } from "./probe.js";
import { Queue } from "./queue.js";
import {
  type Bounds,
  clampTo,
  compass,
  distance,
  div,
  dot,
  extent,
  minus,
  octagon,
  origin,
  over,
  type Point,
  plus,
  root,
  same,
  sectors,
  shorter,
  times,
} from "./vector.js";

export const hubsPerReach = 3;
const cornersPerHub = 3;
const landmarks = 4;
/** It bounds the memory of a game whose bodies keep changing size. */
const maxCached = 32;

export class Node {
  readonly x: number = 0;
  readonly y: number = 0;
  /** Where the two sides of its octagon face. Those of a hub are zero. */
  readonly beforeX: number = 0;
  readonly beforeY: number = 0;
  readonly afterX: number = 0;
  readonly afterY: number = 0;
  readonly index: number = 0;
  /** The same for nodes that are joined with every door closed. */
  room = 0;

  constructor(at: Point, index: number, before = origin, after = origin) {
    [this.x, this.y, this.index] = [at.x | 0, at.y | 0, index];
    [this.beforeX, this.beforeY, this.afterX, this.afterY] = [
      before.x | 0,
      before.y | 0,
      after.x | 0,
      after.y | 0,
    ];
  }

  get at(): Point {
    return { x: this.x, y: this.y };
  }
}

/** A link that some doors block. */
interface Gate {
  readonly from: Node;
  readonly to: Node;
  readonly doors: readonly number[];
}

/**
 * What a search reads of a node lies in one row of `Graph.table`, as waiting for memory is most of its cost.
 * The row has x, y, the search that last came there, the cost that it found, and the distance from each landmark.
 */
export const rowSize = 8;
export const [roundColumn, costColumn, markColumn] = [2, 3, 4];

export function graphOf(probe: Probe): Graph {
  if (probe.graph) return probe.graph;
  const { graphs, heights } = probe.layout;
  const key = `${probe.bounds} ${probe.radius} ${heights.filter((height) => height <= probe.z).length} ${probe.ignores}`;
  probe.graph = graphs.get(key) ?? new Graph(probe);
  if (graphs.set(key, probe.graph).size > maxCached) graphs.clear();
  return probe.graph;
}

/**
 * A shortest path is straight except where it bends round a corner. So the nodes are the points of an octagon round each
 * corner that juts out, and the links are the clear lines that graze both their ends. To keep all work local, no link is
 * longer than `reach`. Longer lines go by hubs: nodes in the open, spread so that every place is near one.
 */
export class Graph {
  readonly area: Bounds;
  readonly reach: number;
  /** Three numbers for each link: the node that it leads to, its cost, and its gate or −1. */
  readonly links: Float64Array;
  /** Where each node's links begin. */
  readonly starts = [0];
  readonly table: Float64Array;
  /** The number of the last search, and the node from which it came to each. */
  round = 0;
  readonly parents: Int32Array;
  readonly #radius: number;
  readonly nodes: Node[] = [];
  readonly #grid: Grid<Node>;
  readonly #gates: Gate[] = [];
  #rooms = 0;
  readonly #regions = new WeakMap<readonly boolean[], readonly number[]>();

  constructor(probe: Probe) {
    const [open, closed] = [probe.with({ open: probe.open.map(() => true) }), probe.with({ open: [] })];
    const [[left, top, right, bottom], margin] = [probe.layout.area, 2 * probe.radius + 2];
    const low = clampTo(probe.bounds, { x: left - margin, y: top - margin });
    const high = clampTo(probe.bounds, { x: right + margin, y: bottom + margin });
    const size = minus(high, low);
    this.#radius = probe.radius;
    this.area = [low.x, low.y, high.x, high.y];
    this.#addCorners(open, closed);
    const even = root(div(size.x * size.y, div(this.nodes.length, cornersPerHub) + 16));
    const spacing = Math.max(even, div(extent(size.x, size.y), 1024), 2 * probe.radius);
    this.reach = hubsPerReach * spacing;
    this.#addHubs(open, closed, low, size, spacing);
    this.#grid = new Grid(this.area, this.nodes, ({ at }) => new Segment(at, at), true);
    const links = this.#link(open, closed);
    this.links = Float64Array.from(links.flat());
    for (const own of links) this.starts.push((this.starts.at(-1) ?? 0) + own.length);
    this.table = new Float64Array(rowSize * this.nodes.length);
    for (const { x, y, index } of this.nodes) this.table.set([x, y], rowSize * index);
    this.parents = new Int32Array(this.nodes.length);
    for (let landmark = 0; landmark < landmarks; landmark++) this.#addLandmark(landmark);
  }

  isOpen(gate: number, open: readonly boolean[]): boolean {
    return (this.#gates[gate] as Gate).doors.every((door) => open[door]);
  }

  /** The nodes in a square. */
  around(at: Point, reach: number): Node[] {
    const middle = clampTo(this.area, at);
    return this.#grid.gather(new Segment(middle, middle), reach, true);
  }

  /** Whether the line from a node to a place passes its octagon without cutting it. */
  grazes(node: Node, placeX: number, placeY: number): boolean {
    const x = placeX - node.x;
    const y = placeY - node.y;
    return (
      (x * node.beforeX + y * node.beforeY) * (x * node.afterX + y * node.afterY) <= 0 ||
      shorter(x, y, this.#radius + 2)
    );
  }

  /** Whether a path bends round a node's corner, so that it could hardly do without the node. */
  wraps(node: Node, before: Point, after: Point): boolean {
    const x = node.x - before.x;
    const y = node.y - before.y;
    if (Math.max(extent(x, y), extent(after.x - node.x, after.y - node.y)) > maxStride) return false;
    const outward = x * (node.beforeY + node.afterY) - y * (node.beforeX + node.afterX);
    const turn = x * (after.y - node.y) - y * (after.x - node.x);
    return outward * turn < 0 && this.grazes(node, before.x, before.y) && this.grazes(node, after.x, after.y);
  }

  /** A number for each room, which is the same for rooms that open doors join. */
  regions(open: readonly boolean[]): readonly number[] {
    let regions = this.#regions.get(open);
    if (regions) return regions;
    const sets = new Sets();
    for (const [gate, { from, to }] of this.#gates.entries())
      if (this.isOpen(gate, open)) sets.join(from.room, to.room);
    regions = Array.from({ length: this.#rooms }, (_, room) => sets.find(room));
    this.#regions.set(open, regions);
    return regions;
  }

  #addCorners(open: Probe, closed: Probe): void {
    const seen = new Set<string>();
    for (const { line, solid } of closed.layout.edges) {
      if (!closed.meets(solid)) continue;
      const [corner, spot] = [line.from, new Segment(line.from, line.from)];
      // The edges that leave a corner hide the sectors that they lean towards. At a seam in a flat wall, that is all of them.
      const ways = closed.layout.edgeGrid
        .gather(spot, 0, true)
        .filter(
          (e) =>
            e.line.nears(spot, 0) &&
            e.line.side(corner.x, corner.y) === 0 &&
            (e.solid === solid || open.meets(e.solid)),
        )
        .flatMap((e) => [minus(e.line.from, corner), minus(e.line.to, corner)]);
      for (let sector = 0; sector < sectors; sector++) {
        const [before, after] = [compass(sector), compass(sector + 1)];
        if (ways.some((way) => !same(way, origin) && dot(way, before) >= 0 && dot(way, after) >= 0)) continue;
        const at = plus(corner, octagon(sector, this.#radius));
        const key = `${at.x} ${at.y} ${sector}`;
        if (!seen.has(key) && open.fits(at)) this.nodes.push(new Node(at, this.nodes.length, before, after));
        seen.add(key);
      }
    }
  }

  /** It lays a lattice, and then adds to it wherever a place beside a wall sees no hub nearby. */
  #addHubs(open: Probe, closed: Probe, low: Point, size: Point, spacing: number): void {
    const [corners, columns, rows] = [[...this.nodes], div(size.x, spacing) + 1, div(size.y, spacing) + 1];
    const cells = Array.from({ length: (columns + 2) * (rows + 2) }, (): Point[] => []);
    const cell = (at: Point, i: number) =>
      cells[
        (div(at.y - low.y, spacing) + div(i, 3)) * (columns + 2) + div(at.x - low.x, spacing) + (i % 3)
      ] ?? [];
    const add = (at: Point) => {
      this.nodes.push(new Node(at, this.nodes.length));
      cell(at, 4).push(at);
    };
    for (let row = 0; row <= rows; row++) {
      for (let column = 0; column <= columns; column++) {
        const at = plus(low, { x: div(size.x * column, columns), y: div(size.y * row, rows) });
        if (open.fits(at)) add(at);
      }
    }
    const cover = (at: Point) => {
      const serves = (hub: Point) => shorter(hub.x - at.x, hub.y - at.y, spacing) && closed.clear(at, hub);
      for (let i = 0; i < 9; i++) if (cell(at, i).some(serves)) return;
      add(at);
    };
    for (const { line, solid } of closed.layout.edges) {
      const step = minus(line.to, line.from);
      const pieces = div(2 * extent(step.x, step.y), spacing) + 1;
      for (let piece = 0; piece < 2 * pieces && closed.meets(solid); piece++) {
        const beside = plus(line.from, over(times(step, piece | 1), 2 * pieces));
        const at = line.pushOut(beside, (piece % 2) * 2 - 1, this.#radius);
        if (open.fits(at)) cover(at);
      }
    }
    for (const { at } of corners) cover(at);
  }

  /** Gives each node's links, as three numbers for each. */
  #link(open: Probe, closed: Probe): number[][] {
    const [rooms, links] = [new Sets(), this.nodes.map((): number[] => [])];
    const join = (a: Node, b: Node, gate: number) => {
      links[a.index]?.push(b.index, distance(a.at, b.at), gate);
      links[b.index]?.push(a.index, distance(a.at, b.at), gate);
    };
    for (const from of this.nodes) {
      for (const to of this.around(from.at, this.reach)) {
        if (to.index <= from.index || !shorter(to.x - from.x, to.y - from.y, this.reach)) continue;
        if (!this.grazes(from, to.x, to.y) || !this.grazes(to, from.x, from.y) || !open.clear(from.at, to.at))
          continue;
        let gate = -1;
        if (open.open.length === 0 || closed.clear(from.at, to.at)) rooms.join(from.index, to.index);
        else {
          const doors = closed
            .blockers(new Segment(from.at, to.at))
            .flatMap(({ solid }) => (solid.door < 0 ? [] : solid.door));
          gate = this.#gates.push({ from, to, doors }) - 1;
        }
        join(from, to, gate);
      }
    }
    // A node in a nook may graze nothing. It still belongs to the room of those that it sees.
    for (const from of this.nodes) {
      for (const to of this.around(from.at, div(this.reach, hubsPerReach))) {
        if (rooms.find(from.index) === rooms.find(to.index) || !closed.clear(from.at, to.at)) continue;
        rooms.join(from.index, to.index);
        join(from, to, -1);
      }
    }
    for (const node of this.nodes) {
      const first = this.nodes[rooms.find(node.index)] ?? node;
      node.room = first === node ? this.#rooms++ : first.room;
    }
    return links;
  }

  /** Measures from the node that lies furthest towards one corner of the map, in each part of it, with all doors open. */
  #addLandmark(landmark: number): void {
    const [starts, queue, done] = [new Queue(), new Queue(), new Uint8Array(this.nodes.length)];
    const cell = (node: number) => rowSize * node + markColumn + landmark;
    for (const node of this.nodes) {
      starts.push(-dot(node.at, compass(2 * landmark + 1)), node.index);
      this.table[cell(node.index)] = Infinity;
    }
    const reach = (node: number, cost: number) => {
      if (done[node] || cost >= (this.table[cell(node)] as number)) return;
      this.table[cell(node)] = cost;
      queue.push(cost, node);
    };
    while (starts.size > 0) {
      for (reach(starts.pop(), 0); queue.size > 0; ) {
        const node = queue.pop();
        for (
          let i = this.starts[node] as number;
          !done[node] && i < (this.starts[node + 1] as number);
          i += 3
        ) {
          reach(this.links[i] as number, (this.table[cell(node)] as number) + (this.links[i + 1] as number));
        }
        done[node] = 1;
      }
    }
  }
}

/** A union-find, in which a set goes by its least member. */
class Sets {
  readonly #parents = new Map<number, number>();

  find(member: number): number {
    let at = member;
    for (let parent = this.#parents.get(at); parent !== undefined; parent = this.#parents.get(at)) {
      const next = this.#parents.get(parent) ?? parent;
      this.#parents.set(at, next);
      at = next;
    }
    return at;
  }

  join(a: number, b: number): void {
    const [one, other] = [this.find(a), this.find(b)];
    if (one !== other) this.#parents.set(Math.max(one, other), Math.min(one, other));
  }
}
