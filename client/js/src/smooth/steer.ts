import { create } from "@bufbuild/protobuf";
import { type Correction, type Steer, SteerSchema, type World } from "../wire/douki_pb.js";
import { tickMs } from "./buffer.js";
import { Drift, defaultEasing, type Easing } from "./easing.js";
import { clamp, length, origin, type Point, plus, times } from "./point.js";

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
  readonly velocity: Point;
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
  readonly #steers: [SentSteer, ...SentSteer[]] = [{ seq: 0, at: 0, velocity: origin }];
  #seq = 0;
  #placed = false;
  /** The server's last position. */
  #known = origin;
  /** The moment of our own steering that the known position has reached. */
  #knownAt = 0;
  #roundTrip = firstRoundTripMs;

  constructor(config: SteerConfig) {
    this.#config = config;
    this.#tickMs = tickMs(config.tickRate);
    this.#drift = new Drift(config.easing ?? defaultEasing);
  }

  /** Changes direction now, and returns the message to send. The direction is rounded to whole numbers. */
  steer(dx: number, dy: number, now: number): Steer {
    const direction = { x: coordinate(dx), y: coordinate(dy) };
    const velocity = times(direction, this.#config.maxSpeed / Math.max(length(direction), fullSteer));
    this.#seq = (this.#seq + 1) >>> 0;
    if (this.#steers.length === maxUnanswered) this.#steers.shift();
    this.#steers.push({ seq: this.#seq, at: now, velocity });
    return create(SteerSchema, { seq: this.#seq, dx: direction.x, dy: direction.y });
  }

  /** Takes each World message, unpacked, as it comes in. */
  receive(update: World, now: number): void {
    const before = this.#predict(now);
    this.#knownAt = this.#answer(update.seq, (update.tick - update.seqTick) * this.#tickMs, now);
    const entered = placeOf(update.entered, this.#config.entity);
    this.#known = placeOf(update.moved, this.#config.entity) ?? entered ?? this.#known;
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
    return this.#placed ? plus(this.#predict(now), this.#drift.at(now)) : undefined;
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
    if (from > now) return this.#travel(this.#known, this.#steers[0].velocity, now - from);
    return this.#steers.reduce((place, steer, i) => {
      const until = Math.min(now, this.#steers[i + 1]?.at ?? now);
      return this.#travel(place, steer.velocity, Math.max(0, until - Math.max(from, steer.at)));
    }, this.#known);
  }

  #travel(from: Point, velocity: Point, ms: number): Point {
    const to = plus(from, times(velocity, ms / 1000));
    const [minX, minY, maxX, maxY] = this.#config.bounds;
    return { x: clamp(to.x, minX, maxX), y: clamp(to.y, minY, maxY) };
  }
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
