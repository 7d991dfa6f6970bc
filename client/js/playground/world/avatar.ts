import { type Match, smooth, type Walls, type wire } from "douki";
import type { WorldRules } from "../net/label.js";

type Point = smooth.Point;

/** A player's own entity, under either authority. A direction is at most 1 long, which is full speed. */
export interface Avatar {
  receive(update: wire.World, now: number): void;
  correct(correction: wire.Correction, now: number): void;
  setWalls(walls: Walls | undefined): void;
  /** Call it on every frame. */
  walk(direction: Point, now: number): void;
  /** The predicted position, once the entity is in the world. */
  at(now: number): Point | undefined;
}

/** Several times a tick, so that others see an even speed, and well within a client's 120 messages a second. */
const sendEveryMs = 16;

/** Client authority: the client moves, and tells the server where it is. */
export class Mover extends smooth.MovePredictor implements Avatar {
  readonly #match: Match;
  readonly #rules: WorldRules;
  #walkedAt = 0;
  #sentAt = 0;
  #sent?: Point;

  constructor(match: Match, rules: WorldRules) {
    super(match.welcome.entity);
    this.#match = match;
    this.#rules = rules;
  }

  override correct(correction: wire.Correction, now: number): void {
    super.correct(correction, now);
    this.#sent = undefined;
  }

  walk(direction: Point, now: number): void {
    // A little under max_speed, since rounding to whole units lengthens a path.
    const reach = (0.95 * this.#rules.max_speed * Math.min(now - this.#walkedAt, 250)) / 1000;
    const [minX, minY, maxX, maxY] = this.#rules.bounds;
    const { x, y } = this.position();
    this.step(clamp(direction.x * reach, minX - x, maxX - x), clamp(direction.y * reach, minY - y, maxY - y));
    this.#walkedAt = now;

    if (now - this.#sentAt < sendEveryMs || equal(this.#sent, this.position())) return;
    const move = this.move();
    if (move && this.#match.send({ type: "move", ...move })) this.#sent = this.position();
    this.#sentAt = now;
  }
}

/** Server authority: the client sends a direction, and predicts what the server will make of it. */
export class Steerer extends smooth.SteerPredictor implements Avatar {
  readonly #match: Match;
  #sentAt = 0;
  #sent: Point = { x: 0, y: 0 };

  constructor(match: Match, rules: WorldRules, tickRate: number) {
    super({ entity: match.welcome.entity, tickRate, maxSpeed: rules.max_speed, bounds: rules.bounds });
    this.#match = match;
  }

  walk(direction: Point, now: number): void {
    // In coarse steps, so that a straight walk takes few messages.
    const steer = { x: 50 * Math.round(20 * direction.x), y: 50 * Math.round(20 * direction.y) };
    if (now - this.#sentAt < sendEveryMs || equal(this.#sent, steer)) return;
    this.#match.send({ type: "steer", ...this.steer(steer.x, steer.y, now) });
    this.#sent = steer;
    this.#sentAt = now;
  }
}

export function distance(a: Point, b: Point): number {
  return Math.hypot(a.x - b.x, a.y - b.y);
}

function equal(a: Point | undefined, b: Point): boolean {
  return a?.x === b.x && a.y === b.y;
}

function clamp(value: number, low: number, high: number): number {
  return Math.min(Math.max(value, low), high);
}
