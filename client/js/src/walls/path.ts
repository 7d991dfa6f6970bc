import {
  costColumn,
  type Graph,
  graphOf,
  hubsPerReach,
  markColumn,
  type Node,
  roundColumn,
  rowSize,
} from "./graph.js";
import { maxLegs } from "./point.js";
import { type Probe, stride } from "./probe.js";
import { Queue } from "./queue.js";
import {
  clampTo,
  distance,
  div,
  extent,
  fine,
  length,
  minus,
  type Point,
  same,
  shorter,
  whole,
} from "./vector.js";

/** The work of testing a line, where looking at a node is 1. */
const lineWork = 16;
/** In sixteenths, it overrates the distance that is left. A search then looks at far fewer nodes, for a slightly longer path. */
const haste = 19;
/** The cost of a node that a search has finished with. */
const done = -1;

/** A way round the walls. */
export interface Path {
  /** Where to head for, one after another. There is at least one. */
  readonly points: readonly Point[];
  /** False if the goal cannot be reached. The last point is then the nearest place that can. */
  readonly reaches: boolean;
  /** What the search cost. It is the same on every machine. */
  readonly work: number;
}

export function findPath(probe: Probe, at: Point, wanted: Point): Path {
  const [from, to] = [probe.free(at), probe.free(wanted)];
  const search = probe.clear(from, to) ? undefined : new Search(probe, graphOf(probe));
  const points = search?.run(from, to, wanted) ?? [to];
  if (!same(from, at) && !same(from, points[0] ?? to)) points.unshift(from);
  return {
    points: points.map(whole),
    reaches: same(points.at(-1) ?? to, wanted),
    work: 3 * lineWork + (search?.work ?? 0),
  };
}

const queue = new Queue();

/** A* on a graph. */
class Search {
  work = 0;
  readonly #regions: readonly number[];
  #goalX = 0;
  #goalY = 0;
  /** The row of the goal's anchor, and how far that is from the goal. */
  #lastRow = 0;
  #slack = 0;

  constructor(
    readonly probe: Probe,
    readonly graph: Graph,
  ) {
    this.#regions = graph.regions(probe.open);
  }

  /** Gives a path's points. It knows beforehand whether it will get there, so it never floods the map in vain. */
  run(from: Point, goal: Point, wanted: Point): Point[] {
    const first = this.#anchor(from);
    let [to, last] = [goal, this.#anchor(goal)];
    if (!first) return [this.#approach(from, wanted)];
    if (!last || !this.#joined(first, last)) {
      [to, last] = this.#nearest(from, first, wanted);
      if (this.#clear(from, to)) return [to];
    }
    const nodes: Node[] = [];
    for (let i = this.#explore(from, to, first, last); i >= 0; i = this.graph.parents[i] as number)
      nodes.push(this.graph.nodes[i] as Node);
    // Hubs only carried a long line, and most can go. So can a corner that the path does not wrap round.
    const points: Point[] = [];
    for (let node = nodes.pop(); node; node = nodes.pop()) {
      const before = points.at(-1) ?? from;
      const after = nodes.at(-1)?.at ?? to;
      if (this.graph.wraps(node, before, after) || !this.#clear(before, after)) points.push(node.at);
    }
    points.push(to);
    return points;
  }

  #clear(from: Point, to: Point): boolean {
    this.work += lineWork;
    return this.probe.clear(from, to);
  }

  #around(at: Point, reach: number): Node[] {
    const nodes = this.graph.around(at, reach);
    this.work += nodes.length;
    return nodes;
  }

  #joined(a: Node, b: Node): boolean {
    return this.#regions[a.room] === this.#regions[b.room];
  }

  /** A nearby node that a place has a clear line to. */
  #anchor(at: Point): Node | undefined {
    for (const reach of [div(this.graph.reach, 2 * hubsPerReach), this.graph.reach]) {
      queue.size = 0;
      for (const node of this.#around(at, reach))
        queue.push(extent(node.x - at.x, node.y - at.y), node.index);
      while (queue.size > 0) {
        const node = this.graph.nodes[queue.pop()] as Node;
        if (this.#clear(at, node.at)) return node;
      }
    }
    return undefined;
  }

  /** Gives the index of the path's last node. */
  #explore(from: Point, to: Point, first: Node, last: Node): number {
    const { graph } = this;
    const near = div(graph.reach, hubsPerReach);
    const end = clampTo(graph.area, to);
    graph.round++;
    [this.#goalX, this.#goalY, this.#lastRow, this.#slack] = [
      to.x | 0,
      to.y | 0,
      rowSize * last.index,
      distance(last.at, to),
    ];
    queue.size = 0;
    // Most lines from the start never come up, so they are queued untested, as negative numbers.
    queue.push(away(first, from) + this.#estimate(first.index), ~first.index);
    for (const node of this.#around(from, near)) {
      if (graph.grazes(node, from.x, from.y))
        queue.push(away(node, from) + this.#estimate(node.index), ~node.index);
    }
    for (;;) {
      const item = queue.pop();
      const index = item < 0 ? ~item : item;
      const row = rowSize * index;
      if (graph.table[row + roundColumn] === graph.round && graph.table[row + costColumn] === done) continue;
      const node = graph.nodes[index] as Node;
      if (item < 0) {
        if (!this.#clear(from, node.at)) continue;
        this.#visit(index, away(node, from), -1);
      }
      if (node === last) return index;
      if (
        shorter(node.x - end.x, node.y - end.y, near) &&
        graph.grazes(node, to.x, to.y) &&
        this.#clear(node.at, to)
      )
        return index;
      this.#expand(index);
    }
  }

  #expand(node: number): void {
    const { table, links, starts, round } = this.graph;
    const before = table[rowSize * node + costColumn] as number;
    table[rowSize * node + costColumn] = done;
    for (let i = starts[node] as number; i < (starts[node + 1] as number); i += 3) {
      const next = (links[i] as number) | 0;
      const cost = before + (links[i + 1] as number);
      const gate = links[i + 2] as number;
      this.work++;
      if (
        table[rowSize * next + roundColumn] === round &&
        cost >= (table[rowSize * next + costColumn] as number)
      )
        continue;
      if (gate >= 0 && !this.graph.isOpen(gate, this.probe.open)) continue;
      this.#visit(next, cost, node);
      queue.push(cost + this.#estimate(next), next);
    }
  }

  #visit(node: number, cost: number, parent: number): void {
    this.graph.table[rowSize * node + roundColumn] = this.graph.round;
    this.graph.table[rowSize * node + costColumn] = cost;
    this.graph.parents[node] = parent;
  }

  /** No path is shorter than the straight line, nor than the difference between its ends' distances from a landmark. */
  #estimate(node: number): number {
    const { table } = this.graph;
    const row = rowSize * node;
    let least = length(
      ((table[row] as number) - this.#goalX) * fine,
      ((table[row + 1] as number) - this.#goalY) * fine,
    );
    for (let column = markColumn; column < rowSize; column++) {
      least = Math.max(
        least,
        Math.abs((table[row + column] as number) - (table[this.#lastRow + column] as number)) - this.#slack,
      );
    }
    return Math.floor((least * haste) / 16);
  }

  /** The place nearest to a goal that can be reached from a start, and its anchor. */
  #nearest(from: Point, first: Node, goal: Point): [Point, Node] {
    // Every place has a node within slack, so the best place has one that is at most so much further than the nearest node.
    const slack = div(2 * this.graph.reach, hubsPerReach);
    let [nodes, least]: [Node[], number] = [[], Infinity];
    for (let reach = this.graph.reach; ; reach *= 2) {
      nodes = this.#around(goal, reach).filter((node) => this.#joined(node, first));
      for (const node of nodes) least = Math.min(least, distance(node.at, goal));
      if (least <= (reach - slack) * fine) break;
    }
    let best: [Point, Node] = [from, first];
    for (const start of [
      from,
      ...nodes.map(({ at }) => at).filter((at) => distance(at, goal) <= least + slack * fine),
    ]) {
      const place = this.#approach(start, goal);
      const anchor = distance(place, goal) < distance(best[0], goal) && this.#anchor(place);
      if (anchor && this.#joined(anchor, first)) best = [place, anchor];
    }
    return best;
  }

  /** Slides towards a goal for as long as that brings it nearer. */
  #approach(from: Point, goal: Point): Point {
    let at = from;
    for (let leg = 0; leg < maxLegs; leg++) {
      this.work += 8 * lineWork;
      const next = this.probe.slide(at, stride(minus(goal, at)));
      if (distance(next, goal) >= distance(at, goal)) break;
      at = next;
    }
    return at;
  }
}

const away = (node: Node, { x, y }: Point): number => length((x - node.x) * fine, (y - node.y) * fine);
