import type { Edge } from "./edge.js";
import { graphOf } from "./graph.js";
import { Layout, type Wall } from "./layout.js";
import { findPath, type Path } from "./path.js";
import { firstTouches, pointOf, slidePoint } from "./point.js";
import { Probe } from "./probe.js";
import { type Bounds, clamp, clampTo, div, type Point, whole, wholePlane } from "./vector.js";

export type { Bounds, Path, Wall };

/** The largest radius of a circle. A larger one counts as this. */
export const maxRadius = 1 << 14;

/** The shape of whatever moves. With no radius it is a point, and its sweep is a ray. */
export interface Circle extends Point {
  readonly radius?: number;
  /** Its height. It passes over a wall that is no higher. */
  readonly z?: number;
  /** It has bit n set if it passes through the walls and bodies of layer n. */
  readonly ignores?: number;
}

export const radiusOf = ({ radius = 0 }: Circle): number => clamp(radius | 0, 0, maxRadius);

/** Where a straight way first meets a wall. */
export interface Contact {
  /** Its index in `list`. */
  readonly wall: number;
  /** Where the point or the circle's centre has come to. */
  readonly at: Point;
  /** The two corners of the side that was met. */
  readonly side: readonly [Point, Point];
}

function contactOf({ line, solid }: Edge, at: Point): Contact {
  return { wall: solid.index, at: whole(at), side: [whole(line.from), whole(line.to)] };
}

/**
 * Some walls, their bounds, and which doors are open. It never changes, and the methods that give a changed one are cheap.
 * Its answers are exactly those of Go and C#. It drops the fraction of any number that it is given.
 */
export class Walls {
  #layout: Layout;
  #bounds = wholePlane;
  #open: readonly boolean[];
  #lastProbe: Probe | undefined;

  /** Its doors are closed, and it has no bounds. */
  constructor(list: readonly Wall[] = []) {
    this.#layout = new Layout(list);
    this.#open = this.#layout.doors.map(() => false);
  }

  /** The walls, as for drawing. */
  get list(): readonly Wall[] {
    return this.#layout.list;
  }

  /** The doors' names, in the order of their first walls. A door's number is its index. */
  get doors(): readonly string[] {
    return this.#layout.doors;
  }

  /** The same with bounds. Moves and paths keep the whole of a circle inside them. */
  within(bounds: Bounds): Walls {
    return this.#changed(bounds, this.#open);
  }

  isOpen(door: string): boolean {
    return this.#open[this.doors.indexOf(door)] ?? false;
  }

  /** The numbers of the open doors, in order. */
  open(): number[] {
    return this.#open.flatMap((open, door) => (open ? door : []));
  }

  /** The same with these doors open, and all others closed. A number that is no door's changes nothing. */
  withOpen(doors: readonly number[]): Walls {
    const open = this.#open.map((_, door) => doors.includes(door));
    return open.every((is, door) => is === this.#open[door]) ? this : this.#changed(this.#bounds, open);
  }

  /** The same with one door opened or closed. It throws if there is no such door. */
  withDoor(door: string, open: boolean): Walls {
    const number = this.doors.indexOf(door);
    if (number < 0)
      throw new RangeError(`there is no door "${door}"; the doors are: ${this.doors.join(", ")}`);
    return this.withOpen(open ? [...this.open(), number] : this.open().filter((other) => other !== number));
  }

  /** Whether a point at a height is in a wall, or on its outline. */
  contains(at: Point, z = 0): boolean {
    return this.probe({ x: 0, y: 0, z }).contains(at.x | 0, at.y | 0);
  }

  /** Follows a ray whose height goes from fromZ to toZ. A wall that it starts inside does not stop it. */
  cast(from: Point, to: Point, fromZ = 0, toZ = fromZ): Contact | undefined {
    return cast(this.probe({ x: 0, y: 0 }), whole(from), whole(to), fromZ | 0, toZ | 0);
  }

  /**
   * Gives where a point at height z ends up that heads for a goal. It keeps a unit away from walls, slides along those
   * that it meets, and stays within the bounds. However far the goal is, it passes through no wall.
   */
  slide(from: Point, goal: Point, z: number, bounds: Bounds): Point {
    return whole(
      slidePoint(this.probe({ x: 0, y: 0, z }).with({ bounds }), whole(from), clampTo(bounds, whole(goal))),
    );
  }

  /** Whether a circle is within the bounds and overlaps no wall. It may touch one. */
  fits(circle: Circle): boolean {
    return this.probe(circle).fits(whole(circle));
  }

  /** The nearest place where a circle fits. If it fits nowhere, it stays. */
  free(circle: Circle): Point {
    return whole(this.probe(circle).free(whole(circle)));
  }

  /**
   * Where a circle ends up that heads for a goal. It slides along the walls that it meets, and passes through none at any
   * speed. One that does not fit is freed first. A point moves as by `slide`, and is freed if that stops it inside a wall.
   */
  move(circle: Circle, goal: Point): Point {
    return whole(this.probe(circle).move(whole(circle), whole(goal)));
  }

  /** Whether a circle can go straight to a place. For a point, that is a line of sight. */
  clear(circle: Circle, to: Point): boolean {
    return this.probe(circle).clear(whole(circle), whole(to));
  }

  /** The first wall that a circle meets on its straight way to a place. */
  sweep(circle: Circle, to: Point): Contact | undefined {
    const probe = this.probe(circle);
    if (probe.radius === 0) return cast(probe, whole(circle), whole(to), probe.z, probe.z);
    const met = probe.sweep(whole(circle), whole(to));
    return met && contactOf(met.edge, met.stop);
  }

  /** Finds a short way for a circle, through no gap that is too narrow and no door that is closed. */
  path(circle: Circle, goal: Point): Path {
    return findPath(this.#walker(circle), whole(circle), whole(goal));
  }

  /** Gets ready for the paths of circles like this one, as the first of them otherwise does. */
  prepare(circle: Circle): void {
    graphOf(this.#walker(circle));
  }

  /** @internal */
  probe(circle: Circle): Probe {
    const radius = radiusOf(circle);
    const z = (circle.z ?? 0) | 0;
    const ignores = (circle.ignores ?? 0) | 0;
    const last = this.#lastProbe;
    if (last && last.radius === radius && last.z === z && last.ignores === ignores) return last;
    const [left, top, right, bottom] = this.#bounds;
    const [x, y] = [Math.min(radius, div(right - left, 2)), Math.min(radius, div(bottom - top, 2))];
    this.#lastProbe = new Probe(
      this.#layout,
      this.#open,
      [left + x, top + y, right - x, bottom - y],
      radius,
      z,
      ignores,
    );
    return this.#lastProbe;
  }

  /** It keeps a point a unit away from walls, as sliding does. */
  #walker(circle: Circle): Probe {
    const probe = this.probe(circle);
    return probe.radius > 0 ? probe : probe.with({ radius: 1 });
  }

  #changed(bounds: Bounds, open: readonly boolean[]): Walls {
    const copy = new Walls();
    [copy.#layout, copy.#bounds, copy.#open] = [this.#layout, bounds, open];
    return copy;
  }
}

function cast(probe: Probe, from: Point, to: Point, fromZ: number, toZ: number): Contact | undefined {
  const [touch] = firstTouches(probe, from, to, fromZ, toZ);
  return touch && contactOf(touch.edge, pointOf(touch, from, to));
}
