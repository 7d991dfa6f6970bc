import { followOn, type Recording } from "../client/replay.js";
import type { Game } from "../smooth/rollback.js";
import type { Start, Turn } from "../wire/douki_pb.js";
import { parseTerms } from "./terms.js";

// A playback keeps a saved state every so many turns, but no more than so many states.
const minTurnsPerKeyframe = 100;
const maxKeyframes = 64;
/** Keeps a frame short during a long seek, which then takes several. */
const maxStepsPerUpdate = 200;

/**
 * Winds a game to any turn of a `Recording`. A replay holds only inputs, so that means playing them again.
 * It has no timer and no clock, so call `update` every frame.
 */
export class Playback<G extends Game = Game> {
  readonly game: G;
  /** 1 is the pace at which the match was played. A negative one runs backwards. */
  speed = 1;
  paused = false;

  readonly #turns: readonly Turn[];
  readonly #intervalMs: number;
  readonly #keyframes: Uint8Array[];
  readonly #spacing: number;
  #played = 0;
  /** The turn that is due, with its fraction. */
  #position = 0;
  #now: number | undefined;

  /** Calls `begin` for the game in its first state, and stands at turn 0. */
  constructor({ label, start, turns }: Recording, begin: (start: Start) => G) {
    this.#intervalMs = parseTerms(label).intervalMs;
    followOn({ turns }, 0);
    this.#turns = turns;
    this.game = begin(start);
    this.#keyframes = [this.game.save()];
    this.#spacing = Math.max(minTurnsPerKeyframe, Math.ceil(turns.length / maxKeyframes));
  }

  /** The number of the last turn. */
  get length(): number {
    return this.#turns.length;
  }

  /** The last turn that the game has played. */
  get turn(): number {
    return this.#played;
  }

  /** Whether the game has yet to reach the turn that is due. */
  get seeking(): boolean {
    return this.#played !== Math.ceil(this.#position);
  }

  /** How far, from 0 to 1, to draw from the state before the last step to the state after it. */
  get fraction(): number {
    return this.#position - Math.ceil(this.#position) + 1;
  }

  /** Makes a turn the one that is due. The following updates take the game there, and time stands still meanwhile. */
  seek(turn: number): void {
    if (Number.isNaN(turn)) throw new RangeError("a playback's turn, speed and time must be numbers");
    this.#position = Math.max(0, Math.min(turn, this.length));
  }

  /** Does a frame's work; `now` is in milliseconds, as from `performance.now()`. */
  update(now: number): void {
    const elapsed = now - (this.#now ?? now);
    this.#now = now;
    if (!this.paused && !this.seeking) this.seek(this.#position + (this.speed * elapsed) / this.#intervalMs);

    // From before the target, so that a step leads up to it and there is motion to draw.
    const target = Math.ceil(this.#position);
    const index = Math.min(Math.floor(Math.max(target - 1, 0) / this.#spacing), this.#keyframes.length - 1);
    const keyframe = this.#keyframes[index];
    if (keyframe && (target < this.#played || index * this.#spacing > this.#played)) {
      this.game.load(keyframe);
      this.#played = index * this.#spacing;
    }
    for (const turn of this.#turns.slice(this.#played, Math.min(target, this.#played + maxStepsPerUpdate))) {
      this.game.step(turn);
      if (++this.#played === this.#keyframes.length * this.#spacing) this.#keyframes.push(this.game.save());
    }
  }
}
