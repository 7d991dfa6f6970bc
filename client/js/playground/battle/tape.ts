import type { wire } from "douki";
import type { Battle } from "./battle.js";

const turnsPerKeyframe = 100;
/** Keeps the page responsive during a long seek, which then takes several frames. */
const maxStepsPerSeek = 100;

/** Winds a battle to any of its turns. A replay is only the inputs, so that means playing them again. */
export class Tape {
  readonly battle: Battle;
  readonly #turns: readonly wire.Turn[];
  readonly #keyframes: Uint8Array[];
  /** How many turns have been played. */
  position = 0;

  /** Takes a battle in its first state. */
  constructor(battle: Battle, turns: readonly wire.Turn[]) {
    this.battle = battle;
    this.#turns = turns;
    this.#keyframes = [battle.save()];
  }

  get length(): number {
    return this.#turns.length;
  }

  /** Moves toward a turn; call it on every frame. */
  seek(target: number): void {
    // From before the target, so that a step leads up to it and there is motion to draw.
    const index = Math.min(
      Math.floor(Math.max(target - 1, 0) / turnsPerKeyframe),
      this.#keyframes.length - 1,
    );
    const keyframe = this.#keyframes[index];
    if (keyframe && (target < this.position || index * turnsPerKeyframe > this.position)) {
      this.battle.load(keyframe);
      this.position = index * turnsPerKeyframe;
    }
    for (const turn of this.#turns.slice(this.position, Math.min(target, this.position + maxStepsPerSeek))) {
      this.battle.step(turn);
      if (++this.position === this.#keyframes.length * turnsPerKeyframe)
        this.#keyframes.push(this.battle.save());
    }
  }
}
