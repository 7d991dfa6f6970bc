import { create } from "@bufbuild/protobuf";
import type { Bounds, Walls } from "../walls/walls.js";
import { type Correction, type Move, MoveSchema, type World } from "../wire/douki_pb.js";
import { coordinate, OwnBody } from "./body.js";
import { Drift, defaultEasing, type Easing } from "./easing.js";
import { minus, origin, type Point, plus } from "./point.js";
import { hasJumped, maxUnanswered } from "./steer.js";

/**
 * Holds the player's own position under client authority. After a Correction it goes on from the
 * server's position, with the steps that were taken since the refused Move.
 */
export class MovePredictor {
  readonly #entity: number;
  readonly #drift: Drift;
  #placed = false;
  #place = origin;
  /** The sum of all steps. */
  #walked = origin;
  /** What that sum was at each recent Move, by seq. */
  readonly #sent = new Map<number, Point>();
  #seq = 0;
  readonly #body = new OwnBody();
  #yaw = 0;
  /** That of the last Correction. */
  #epoch = 0;
  #speed?: number;

  /** A predictor for the entity that Welcome names. */
  constructor(entity: number, easing: Easing = defaultEasing) {
    this.#entity = entity;
    this.#drift = new Drift(easing);
  }

  /** Makes `step` slide along the walls of the match's map. */
  setWalls(walls: Walls | undefined): void {
    this.#body.setWalls(walls);
  }

  /** Makes `step` slide along the edges of the world. */
  setBounds(bounds: Bounds): void {
    this.#body.setBounds(bounds);
  }

  /** Sets the height and the facing that `move` reports, in a world of three dimensions. */
  setPose(z: number, yaw: number): void {
    this.#body.z = coordinate(z);
    this.#yaw = Math.round(yaw) & 0xffff;
  }

  /** The last height that `setPose`, the entity's entering or a Correction gave. */
  height(): number {
    return this.#body.z;
  }

  /** The top speed that the server last named, in units a second. Until it has, that is the match's max_speed. */
  speed(): number | undefined {
    return this.#speed;
  }

  /** Takes each World message, unpacked, to learn where the entity enters the world, when it jumps, its radius, and which doors are open. */
  receive(update: World): void {
    // The Correction for a teleport came first, and is not to be eased.
    if (hasJumped(update, this.#entity)) this.#drift.clear();
    this.#speed = update.speed ?? this.#speed;
    this.#body.receive(update);
    const entered = update.entered.find(({ id }) => id === this.#entity);
    if (!entered) return;
    this.#place = { x: entered.x, y: entered.y };
    this.setPose(entered.z, entered.yaw);
    this.#placed = true;
    this.#drift.clear();
  }

  /** Moves the entity by so many units. */
  step(dx: number, dy: number): void {
    const to = plus(this.#place, { x: dx, y: dy });
    this.#place = this.#body.slide(this.#place, to);
    this.#walked = plus(plus(this.#walked, { x: dx, y: dy }), minus(this.#place, to));
  }

  /** Where the entity is, for the game's own collisions. */
  position(): Point {
    return this.#place;
  }

  /** The message that reports the position, once the entity has entered the world. */
  move(): Move | undefined {
    if (!this.#placed) return undefined;
    this.#seq = (this.#seq + 1) >>> 0;
    this.#sent.set(this.#seq, this.#walked).delete((this.#seq - maxUnanswered) >>> 0);
    return create(MoveSchema, {
      seq: this.#seq,
      x: coordinate(this.#place.x),
      y: coordinate(this.#place.y),
      z: this.#body.z,
      yaw: this.#yaw,
      epoch: this.#epoch,
    });
  }

  /** Takes a Correction as it comes in. */
  correct(correction: Correction, now: number): void {
    this.#body.z = coordinate(correction.z);
    this.#epoch = correction.epoch ?? 0;
    const since = minus(this.#walked, this.#sent.get(correction.seq) ?? this.#walked);
    const place = this.#body.slide(correction, plus(correction, since));
    this.#drift.absorb(this.#place, place, now);
    this.#place = place;
  }

  /** Where to draw the entity, once it has entered the world. */
  at(now: number): Point | undefined {
    return this.#placed ? plus(this.#place, this.#drift.at(now)) : undefined;
  }
}
