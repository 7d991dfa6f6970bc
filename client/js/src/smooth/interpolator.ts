import type { World } from "../wire/douki_pb.js";
import { minus, type Point, plus, times } from "./point.js";

/** Bounds an Interpolator that nobody draws from. Past it, the oldest update is applied early. */
const maxWaitingUpdates = 256;

/** An entity as it is to be drawn. */
export interface Entity extends Point {
  readonly id: number;
  readonly kind: number;
  readonly slot: number;
  readonly state: Uint8Array;
}

/**
 * Shows a player's view at any moment between two ticks. Entities enter, leave, jump and change state
 * when their tick is drawn, not when it arrives.
 */
export class Interpolator {
  readonly #waiting: World[] = [];
  /** The view after the updates that have been applied. */
  readonly #settled = new Map<number, Entity>();
  #shown = 0;

  /** Takes the next World message, unpacked. It keeps the message, so do not change it afterwards. */
  receive(update: World): void {
    // A resumed match may count its ticks afresh, and then the old ones would never come due.
    const restarted = (this.#waiting.at(-1)?.tick ?? 0) > update.tick;
    this.#applyWhile(() => restarted || this.#waiting.length >= maxWaitingUpdates);
    this.#waiting.push(update);
  }

  /**
   * The view at a tick, in order of id.
   * It never guesses ahead, and never undoes an update whose tick it has reached.
   */
  at(tick: number): Entity[] {
    this.#applyWhile((oldest) => oldest.tick <= tick);
    const drawn = new Map(this.#settled);
    const next = this.#waiting[0];
    if (next) {
      // An update holds the changes of one tick, however long the silence before it.
      const share = Math.max(0, tick - next.tick + 1);
      const jumped = new Set(next.jumped);
      for (const moved of next.moved) {
        const from = jumped.has(moved.id) ? undefined : drawn.get(moved.id);
        if (from) drawn.set(moved.id, { ...from, ...plus(from, times(minus(moved, from), share)) });
      }
      if (share >= 0.5) this.#shown = next.tick;
    }
    return [...drawn.values()].sort((a, b) => a.id - b.id);
  }

  /** The tick whose positions are nearest to what `at` last gave: the one to put in a Hit. */
  shown(): number {
    return this.#shown;
  }

  #applyWhile(due: (oldest: World) => boolean): void {
    for (let oldest = this.#waiting[0]; oldest && due(oldest); oldest = this.#waiting[0]) {
      this.#waiting.shift();
      this.#apply(oldest);
    }
  }

  #apply(update: World): void {
    this.#shown = update.tick;
    for (const id of update.left) this.#settled.delete(id);
    for (const { id, kind, slot, state, x, y } of update.entered) {
      this.#settled.set(id, { id, kind, slot, state, x, y });
    }
    for (const { id, x, y } of update.moved) this.#change(id, { x, y });
    for (const { id, state } of update.changed) this.#change(id, { state });
  }

  #change(id: number, change: Partial<Entity>): void {
    const entity = this.#settled.get(id);
    if (entity) this.#settled.set(id, { ...entity, ...change });
  }
}
