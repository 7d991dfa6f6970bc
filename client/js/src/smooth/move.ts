import { create } from "@bufbuild/protobuf";
import { type Correction, type Move, MoveSchema, type World } from "../wire/douki_pb.js";
import { Drift, defaultEasing, type Easing } from "./easing.js";
import { minus, origin, type Point, plus } from "./point.js";
import { coordinate, hasJumped, maxUnanswered, placeOf } from "./steer.js";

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

  /** A predictor for the entity that Welcome names. */
  constructor(entity: number, easing: Easing = defaultEasing) {
    this.#entity = entity;
    this.#drift = new Drift(easing);
  }

  /** Takes each World message, unpacked, to learn where the entity enters the world, and when it jumps. */
  receive(update: World): void {
    // The Correction for a teleport came first, and is not to be eased.
    if (hasJumped(update, this.#entity)) this.#drift.clear();
    const entered = placeOf(update.entered, this.#entity);
    if (!entered) return;
    this.#place = entered;
    this.#placed = true;
    this.#drift.clear();
  }

  /** Moves the entity by so many units. */
  step(dx: number, dy: number): void {
    this.#place = plus(this.#place, { x: dx, y: dy });
    this.#walked = plus(this.#walked, { x: dx, y: dy });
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
    return create(MoveSchema, { seq: this.#seq, x: coordinate(this.#place.x), y: coordinate(this.#place.y) });
  }

  /** Takes a Correction as it comes in. */
  correct(correction: Correction, now: number): void {
    const place = plus(correction, minus(this.#walked, this.#sent.get(correction.seq) ?? this.#walked));
    this.#drift.absorb(this.#place, place, now);
    this.#place = place;
  }

  /** Where to draw the entity, once it has entered the world. */
  at(now: number): Point | undefined {
    return this.#placed ? plus(this.#place, this.#drift.at(now)) : undefined;
  }
}
