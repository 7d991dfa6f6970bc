import { create } from "@bufbuild/protobuf";
import type { Bounds, Walls } from "../walls/walls.js";
import { type Correction, type Steer, SteerSchema, type World } from "../wire/douki_pb.js";
import { tickMs } from "./buffer.js";
import { Drift, defaultEasing, type Easing } from "./easing.js";
import { clamp, length, minus, origin, type Point, plus, times } from "./point.js";

/** How many of its own messages a predictor remembers. Past it, the oldest is forgotten. */
export const maxUnanswered = 256;
/** The length of a Steer that asks for max_speed. */
const fullSteer = 1000;
/** Assumed until a Steer has been answered. */
const firstRoundTripMs = 500;
/** How much later than usual, besides a tick, an answer may be. */
const answerGraceMs = 200;

/** A world under server authority. The numbers come from Welcome and its label. */
export interface SteerConfig {
  readonly entity: number;
  readonly tickRate: number;
  readonly maxSpeed: number;
  readonly bounds: readonly [number, number, number, number];
  readonly easing?: Easing;
}

interface SentSteer {
  readonly seq: number;
  readonly at: number;
  /** At most 1 long. */
  readonly heading: Point;
}

/**
 * Moves the player's own entity at once under server authority: it starts from the server's last
 * position, and adds the steering that this position does not yet include.
 */
export class SteerPredictor {
  readonly #config: SteerConfig;
  readonly #tickMs: number;
  readonly #drift: Drift;
  /** The last one that was answered, and then all since. */
  readonly #steers: [SentSteer, ...SentSteer[]] = [{ seq: 0, at: 0, heading: origin }];
  #seq = 0;
  #placed = false;
  /** The server's last position. */
  #known = origin;
  /** The moment of our own steering that the known position has reached. */
  #knownAt = 0;
  #roundTrip = firstRoundTripMs;
  #speed: number;
  #walls?: Walls;
  #z = 0;
  #yaw = 0;

  constructor(config: SteerConfig) {
    this.#config = config;
    this.#speed = config.maxSpeed;
    this.#tickMs = tickMs(config.tickRate);
    this.#drift = new Drift(config.easing ?? defaultEasing);
  }

  /** Makes the prediction slide along the walls of the match's map, as the server does. */
  setWalls(walls: Walls | undefined): void {
    this.#walls = walls;
  }

  /** Sets the facing that the next Steer carries, in a world of three dimensions. */
  face(yaw: number): void {
    this.#yaw = Math.round(yaw) & 0xffff;
  }

  /** Changes direction now, and returns the message to send. The direction is rounded to whole numbers. */
  steer(dx: number, dy: number, now: number): Steer {
    const direction = { x: coordinate(dx), y: coordinate(dy) };
    const heading = times(direction, 1 / Math.max(length(direction), fullSteer));
    this.#seq = (this.#seq + 1) >>> 0;
    if (this.#steers.length === maxUnanswered) this.#steers.shift();
    this.#steers.push({ seq: this.#seq, at: now, heading });
    return create(SteerSchema, { seq: this.#seq, dx: direction.x, dy: direction.y, yaw: this.#yaw });
  }

  /** Takes each World message, unpacked, as it comes in. It learns from them when the rules change the speed. */
  receive(update: World, now: number): void {
    const before = this.#predict(now);
    this.#knownAt = this.#answer(update.seq, (update.tick - update.seqTick) * this.#tickMs, now);
    const entered = placeOf(update.entered, this.#config.entity);
    this.#known = placeOf(update.moved, this.#config.entity) ?? entered ?? this.#known;
    this.#z = [...update.moved, ...update.entered].find(({ id }) => id === this.#config.entity)?.z ?? this.#z;
    this.#speed = update.speed ?? this.#speed;
    if (entered) this.#placed = true;
    if (entered || hasJumped(update, this.#config.entity)) this.#drift.clear();
    else this.#drift.absorb(before, this.#predict(now), now);
  }

  /** Takes a Correction, which answers a Steer that changed nothing in view, such as a stop. */
  correct(correction: Correction, now: number): void {
    const before = this.#predict(now);
    this.#known = { x: correction.x, y: correction.y };
    this.#knownAt = this.#answer(correction.seq, 0, now);
    this.#drift.absorb(before, this.#predict(now), now);
  }

  /** Where to draw the entity, once it has entered the world. */
  at(now: number): Point | undefined {
    if (!this.#placed) return undefined;
    const place = this.#predict(now);
    return slide(this.#walls, place, plus(place, this.#drift.at(now)), this.#z, this.#config.bounds);
  }

  /**
   * Forgets the steering before seq, which the server had held for so long before its last tick,
   * and returns the moment that this tick has reached.
   */
  #answer(seq: number, held: number, now: number): number {
    let reached = now;
    const index = this.#steers.findIndex((steer) => steer.seq === seq);
    if (index >= 0) {
      this.#steers.splice(0, index);
      if (index > 0) this.#roundTrip = Math.max(0, now - this.#steers[0].at - held);
      reached = this.#steers[0].at + held + this.#tickMs;
    }
    // However long the server held the answered steer, all of the next is still to come.
    return Math.min(reached, this.#steers[1]?.at ?? reached);
  }

  #predict(now: number): Point {
    // An entity that stands still causes no World. So steering whose answer is overdue has not moved it.
    const from = Math.max(this.#knownAt, now - this.#roundTrip - this.#tickMs - answerGraceMs);
    // On a quick link the server, which moves a whole tick at a time, gets ahead of us.
    // The way back mirrors the way on, so one who pushes against a wall stays there.
    if (from > now)
      return minus(times(this.#known, 2), this.#travel(this.#known, this.#steers[0].heading, from - now));
    return this.#steers.reduce((place, steer, i) => {
      const until = Math.min(now, this.#steers[i + 1]?.at ?? now);
      return this.#travel(place, steer.heading, Math.max(0, until - Math.max(from, steer.at)));
    }, this.#known);
  }

  /** It meets walls a tick's step at a time, as the server does. */
  #travel(from: Point, heading: Point, ms: number): Point {
    const [minX, minY, maxX, maxY] = this.#config.bounds;
    let place = from;
    for (let rest = ms; rest > 0; ) {
      const step = this.#walls ? Math.min(rest, this.#tickMs) : rest;
      const to = plus(place, times(heading, (this.#speed * step) / 1000));
      const goal = { x: clamp(to.x, minX, maxX), y: clamp(to.y, minY, maxY) };
      [place, rest] = [slide(this.#walls, place, goal, this.#z, this.#config.bounds), rest - step];
    }
    return place;
  }
}

const wholePlane: Bounds = [-0x80000000, -0x80000000, 0x7fffffff, 0x7fffffff];

/** The server's slide, on whole units. It keeps the fraction, which rounds to the same place again. */
export function slide(
  walls: Walls | undefined,
  from: Point,
  to: Point,
  z: number,
  bounds: Bounds = wholePlane,
): Point {
  if (!walls) return to;
  const whole = ({ x, y }: Point) => ({ x: coordinate(x), y: coordinate(y) });
  return plus(to, minus(walls.slide(whole(from), whole(to), z, bounds), whole(to)));
}

/** The position that a list of a World message gives for an entity, if any. */
export function placeOf(list: readonly (Point & { id: number })[], entity: number): Point | undefined {
  const found = list.find(({ id }) => id === entity);
  return found && { x: found.x, y: found.y };
}

/** A World that the game parsed from JSON itself has no `jumped` when nothing did. */
export function hasJumped({ jumped = [] }: World, entity: number): boolean {
  return jumped.includes(entity);
}

/** The nearest number that the wire can carry. */
export function coordinate(value: number): number {
  return clamp(Math.round(value), -0x80000000, 0x7fffffff) | 0;
}
