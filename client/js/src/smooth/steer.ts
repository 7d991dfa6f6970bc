import { create } from "@bufbuild/protobuf";
import type { Walls } from "../walls/walls.js";
import { type Correction, type Steer, SteerSchema, type World } from "../wire/douki_pb.js";
import { coordinate, OwnBody } from "./body.js";
import { tickMs } from "./buffer.js";
import { Drift, defaultEasing, type Easing } from "./easing.js";
import { length, minus, origin, type Point, plus, times } from "./point.js";

/** How many of its own messages a predictor remembers. Past it, the oldest is forgotten. */
export const maxUnanswered = 256;
/** The length of a Steer that asks for max_speed. */
export const fullSteer = 1000;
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

/** It takes the place of steering, between two moments of our own. */
interface Dash {
  readonly start: number;
  readonly end: number;
  readonly velocity: Point;
  /** Whether it is the server's word, and not the game's guess. */
  readonly told: boolean;
}

const noDash: Dash = { start: 0, end: 0, velocity: origin, told: false };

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
  readonly #body: OwnBody;
  #dash = noDash;
  #yaw = 0;

  constructor(config: SteerConfig) {
    this.#config = config;
    this.#speed = config.maxSpeed;
    this.#body = new OwnBody(config.bounds);
    this.#tickMs = tickMs(config.tickRate);
    this.#drift = new Drift(config.easing ?? defaultEasing);
  }

  /** Makes the prediction slide along the walls of the match's map, as the server does. */
  setWalls(walls: Walls | undefined): void {
    this.#body.setWalls(walls);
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

  /** Starts at once a dash that the game has asked its rules for. The server's own dash replaces it, and if none comes, the entity eases back. */
  dash(dx: number, dy: number, ticks: number, now: number): void {
    this.#dash = this.#dashOf(dx, dy, ticks, now, false);
  }

  #dashOf(x: number, y: number, ticks: number, start: number, told: boolean): Dash {
    return {
      start,
      end: start + ticks * this.#tickMs,
      velocity: times({ x, y }, this.#config.tickRate / Math.max(ticks, 1)),
      told,
    };
  }

  /** Takes each World message, unpacked, as it comes in. It learns from them the entity's speed, radius and dashes, and which doors are open. */
  receive(update: World, now: number): void {
    const before = this.#predict(now);
    this.#knownAt = this.#answer(update.seq, (update.tick - update.seqTick) * this.#tickMs, now);
    const entered = placeOf(update.entered, this.#config.entity);
    this.#known = placeOf(update.moved, this.#config.entity) ?? entered ?? this.#known;
    this.#body.z =
      [...update.moved, ...update.entered].find(({ id }) => id === this.#config.entity)?.z ?? this.#body.z;
    this.#speed = update.speed ?? this.#speed;
    this.#body.receive(update);
    if (update.dashTicks !== undefined) {
      // With no Steer yet, nothing ties the server's ticks to our clock.
      let start = update.seq ? this.#knownAt : now;
      // A dash that is under way keeps its timing, or the link's jitter would carry it past its end.
      const kept = this.#dash.end - update.dashTicks * this.#tickMs;
      if (Math.abs(kept - start) < answerGraceMs) start = kept;
      this.#dash = this.#dashOf(update.dashX ?? 0, update.dashY ?? 0, update.dashTicks, start, true);
    } else if (this.#dash.told) this.#dash = noDash;
    if (entered) this.#placed = true;
    const after = this.#predict(now);
    if (this.#dash.told) this.#drift.excuse(before, after);
    if (entered || hasJumped(update, this.#config.entity)) this.#drift.clear();
    else this.#drift.absorb(before, after, now);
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
    return this.#body.slide(place, plus(place, this.#drift.at(now)));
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
      // With no Steer yet, nothing ties the server's ticks to our clock.
      if (seq !== 0) reached = this.#steers[0].at + held + this.#tickMs;
    }
    // However long the server held the answered steer, all of the next is still to come.
    return Math.min(reached, this.#steers[1]?.at ?? reached);
  }

  #predict(now: number): Point {
    // An entity that stands still causes no World. So steering whose answer is overdue has not moved it.
    let from = Math.max(this.#knownAt, now - this.#roundTrip - this.#tickMs - answerGraceMs);
    const { told, start, end } = this.#dash;
    if (told && this.#steers[0].seq === 0) from = start;
    // On a quick link the server, which moves a whole tick at a time, gets ahead of us.
    // The way back mirrors the way on, so one who pushes against a wall stays there.
    if (from > now)
      return minus(
        times(this.#known, 2),
        this.#travel(this.#known, this.#steers[0].heading, from, 2 * from - now),
      );
    // A dash goes on, however late its news is.
    const dashed = told ? this.#travel(this.#known, origin, start, Math.min(from, end)) : this.#known;
    return this.#steers.reduce((place, steer, i) => {
      const until = Math.min(now, this.#steers[i + 1]?.at ?? now);
      return this.#travel(place, steer.heading, Math.max(from, steer.at), until);
    }, dashed);
  }

  /** It meets walls a tick's step at a time, as the server does. */
  #travel(start: Point, heading: Point, begin: number, until: number): Point {
    let place = start;
    for (let from = begin; from < until; ) {
      let [velocity, next] = [times(heading, this.#speed), until];
      if (from < this.#dash.start) next = Math.min(next, this.#dash.start);
      else if (from < this.#dash.end)
        [velocity, next] = [this.#dash.velocity, Math.min(next, this.#dash.end)];
      if (this.#body.walls) next = Math.min(next, from + this.#tickMs);
      const to = plus(place, times(velocity, (next - from) / 1000));
      [place, from] = [this.#body.slide(place, to), next];
    }
    return place;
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
