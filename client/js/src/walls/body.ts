import type { Probe } from "./probe.js";
import { clamp, distance, fine, length, origin, type Point, same, whole } from "./vector.js";
import type { Circle } from "./walls.js";

export const noRecord = 0x7fffffff * fine;
export const maxSpeed = 1 << 24;

/** What a body was last told to do. It is idle again once it has arrived or given up, except that a chase lasts as long as its target. */
export interface Order {
  readonly kind: "idle" | "steering" | "going" | "chasing";
  /** Where it is going, where it last saw its target, or the direction in which it steers. */
  readonly goal: Point;
  readonly target: number;
  readonly within: number;
}

export interface BodyOptions extends Circle {
  /** From 0 to 31. Two bodies pass through each other if either ignores the other's layer, or has no radius. */
  readonly layer?: number;
  /** In units a second. */
  readonly speed?: number;
  /** For a body that pushes others and is never pushed, such as a tower. It can still walk. */
  readonly fixed?: boolean;
}

type Settings = { -readonly [key in keyof BodyOptions]-?: BodyOptions[key] };

/** A circle in a Space. Its fields may be changed between steps. */
export interface Body extends Settings {
  readonly id: number;
  order(): Order;
  /** The points that it has yet to pass. */
  path(): readonly Point[];
  /** Ends its order. */
  stop(): void;
  /** Holds a direction, in which a length of 1,000 or more is its whole speed. */
  steer(dx: number, dy: number): void;
  /** Walks round walls and other bodies, until its centre is within a distance of a goal. Repeating an order costs nothing. */
  goTo(goal: Point, within?: number): void;
  /** Follows another body, and rests whenever the gap between the two is within a distance. */
  chase(target: number, within?: number): void;
  /** Moves it by so much over some steps, sliding along walls: a dash, or a knock-back. Its order waits meanwhile. */
  dash(by: Point, steps: number): void;
  /** How far its dash has yet to go, and in how many steps. */
  dashLeft(): { by: Point; steps: number };
}

/** A Body as the Space sees it. The fields are those of Body, walk and stride in Go, which explain them. */
export class Mover implements Body {
  x = 0;
  y = 0;
  radius = 0;
  z = 0;
  ignores = 0;
  layer = 0;
  speed = 0;
  fixed = false;

  fractionX = 0;
  fractionY = 0;
  velocityX = 0;
  velocityY = 0;
  dashBy = origin;
  dashSteps = 0;
  kind: Order["kind"] = "idle";
  goal = origin;
  targetId = 0;
  within = 0;
  /** The direction of a steering goal, once it has been worked out. */
  bearing: Point | undefined = undefined;

  points: readonly Point[] = [];
  beyond = 0;
  lost = false;
  short = false;
  resting = false;
  caught = false;
  record = 0;
  stalled = 0;
  side = 0;

  /** Its radius within the limits, in fine units. */
  size = 0;
  placeX = 0;
  placeY = 0;
  heading = origin;
  pace = 0;
  ahead = 0;
  sight = 0;
  target: Mover | undefined = undefined;
  detours: [Point, Point] | undefined = undefined;
  dodge = 0;
  jammed = false;
  queued = false;
  cell = 0;

  constructor(readonly id: number) {}

  order(): Order {
    return { kind: this.kind, goal: this.goal, target: this.targetId, within: this.within };
  }

  path(): readonly Point[] {
    return this.points;
  }

  stop(): void {
    this.#begin("idle", origin, 0, 0);
  }

  steer(dx: number, dy: number): void {
    this.#begin("steering", whole({ x: dx, y: dy }), 0, 0);
  }

  goTo(to: Point, within = 0): void {
    const goal = whole(to);
    const repeats = same(goal, this.goal) && (within | 0) === this.within;
    if (repeats && this.kind === "idle" && this.resting) {
      this.kind = "going"; // It keeps its place in a crowd that has arrived.
      this.lost = true;
    } else if (!repeats || this.kind !== "going") this.#begin("going", goal, 0, within | 0);
  }

  chase(target: number, within = 0): void {
    if (this.kind !== "chasing" || this.targetId !== target >>> 0)
      this.#begin("chasing", origin, target >>> 0, 0);
    this.within = within | 0;
  }

  dash(by: Point, steps: number): void {
    this.dashBy = whole(by);
    this.dashSteps = Math.max(steps | 0, 1);
  }

  dashLeft(): { by: Point; steps: number } {
    return { by: this.dashBy, steps: this.dashSteps };
  }

  #begin(kind: Order["kind"], goal: Point, target: number, within: number): void {
    this.kind = kind;
    this.goal = goal;
    this.targetId = target;
    this.within = within;
    this.bearing = undefined;
    this.restart(this.walks());
  }

  /** Forgets how far it has come. */
  restart(lost: boolean): void {
    this.follow([]);
    this.short = this.resting = this.caught = false;
    this.lost = lost;
    this.record = lost ? noRecord : 0;
    this.stalled = this.side = 0;
  }

  follow(points: readonly Point[]): void {
    this.points = points;
    this.beyond = points.reduce((sum, point, i) => sum + distance(points[i + 1] ?? point, point), 0);
  }

  walks(): boolean {
    return this.kind === "going" || this.kind === "chasing";
  }

  /** Where it is, as a plain point. */
  at(): Point {
    return { x: this.x, y: this.y };
  }

  exactX(): number {
    return this.x * fine + this.fractionX;
  }

  exactY(): number {
    return this.y * fine + this.fractionY;
  }

  collides(other: Mover): boolean {
    return (((this.ignores >>> other.layer) | (other.ignores >>> this.layer)) & 1) === 0;
  }

  /** Whether two bodies have, or last had, one goal or target. */
  shares(other: Mover): boolean {
    if (this.kind === "chasing" || other.kind === "chasing")
      return this.kind === other.kind && this.targetId === other.targetId;
    return same(this.goal, other.goal) && (this.resting || this.walks()) && (other.resting || other.walks());
  }

  /**
   * Whether it stands its ground against another. One that has arrived does against those that come after it. Of two that
   * jam, the one with the greater goal does, so that a whole crowd has the right of way and a doorway clears.
   */
  holds(other: Mover): boolean {
    if (this.fixed || other.fixed || other.resting || !other.walks()) return this.fixed;
    if (this.resting) return this.shares(other);
    if (!(this.jammed || other.jammed) || !this.walks() || this.shares(other)) return false;
    return (this.goal.x - other.goal.x || this.goal.y - other.goal.y) > 0;
  }

  /** Slides it to a place in fine units. Walls know only whole ones, and the rest stays as its fraction. */
  moveTo(probe: Probe, x: number, y: number): void {
    const goalX = Math.floor(x / fine + 0.5);
    const goalY = Math.floor(y / fine + 0.5);
    if (probe.radius > 0 && probe.glides(this.x, this.y, goalX, goalY)) {
      this.x = goalX | 0;
      this.y = goalY | 0;
    } else this.#slide(probe, { x: goalX, y: goalY }, x, y);
    this.fractionX = clamp(x - this.x * fine, -fine / 2, fine / 2 - 1) | 0;
    this.fractionY = clamp(y - this.y * fine, -fine / 2, fine / 2 - 1) | 0;
  }

  #slide(probe: Probe, goal: Point, x: number, y: number): void {
    const at = this.at();
    const moved = probe.move(at, goal);
    const reached = probe.radius > 0 ? moved : probe.free(moved);
    const left = (from: Point) => length(from.x * fine - x, from.y * fine - y);
    // A slanted wall turns a slight push into a whole unit sideways, and a crowd would never settle.
    if (!same(reached, goal) && left(reached) >= left(at) && probe.fits(at)) return;
    this.x = reached.x | 0;
    this.y = reached.y | 0;
  }
}
