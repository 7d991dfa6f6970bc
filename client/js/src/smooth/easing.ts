import { length, minus, origin, type Point, plus, times } from "./point.js";

/** An error that has been eased down to this many units is gone. */
const easedOutUnits = 0.01;

/** What the player sees when a prediction turns out wrong. */
export interface Easing {
  /** Errors stay unseen until they add up to more than this many units. */
  readonly ignore: number;
  /** One of more than this many is a teleport, and is shown at once. */
  readonly snap: number;
  /** One in between halves this often. */
  readonly halfLifeMs: number;
}

/** Suits a world with the default max_speed of 500. Scale its distances with yours. */
export const defaultEasing: Easing = Object.freeze({ ignore: 5, snap: 500, halfLifeMs: 80 });

/** How far from its prediction an entity is being drawn. */
export class Drift {
  readonly #easing: Easing;
  #offset = origin;
  #fading = false;
  /** How much of the offset is a dash, which is no teleport however long it is. */
  #excused = 0;
  #now = 0;

  constructor(easing: Easing) {
    this.#easing = easing;
  }

  /** Keeps the entity where it is on screen, though its prediction has jumped. */
  absorb(from: Point, to: Point, now: number): void {
    this.#offset = plus(this.at(now), minus(from, to));
    const size = length(this.#offset);
    if (size > this.#easing.snap + this.#excused) this.clear();
    else if (size > this.#easing.ignore) this.#fading = true;
  }

  /** Comes before absorbing a dash. */
  excuse(from: Point, to: Point): void {
    this.#excused = length(this.#offset) + length(minus(from, to));
  }

  at(now: number): Point {
    if (this.#fading && now > this.#now) {
      this.#offset = times(this.#offset, 2 ** (-(now - this.#now) / this.#easing.halfLifeMs));
      if (length(this.#offset) < easedOutUnits) this.clear();
    }
    this.#now = Math.max(this.#now, now);
    return this.#offset;
  }

  clear(): void {
    this.#offset = origin;
    this.#excused = 0;
    this.#fading = false;
  }
}
