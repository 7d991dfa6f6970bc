import type { Moved, World } from "../wire/douki_pb.js";
import { minus, type Point, type Pose, plus, times, turnedToward } from "./point.js";

/** Bounds an Interpolator that nobody draws from. Past it, the oldest update is applied early. */
const maxWaitingUpdates = 256;

/** An entity as it is to be drawn. */
export interface Entity extends Point {
  readonly id: number;
  readonly kind: number;
  readonly slot: number;
  readonly state: Uint8Array;
}

/** Where an entity was at a tick of the server's. */
interface Keyframe extends Point, Pose {
  readonly tick: number;
}

const keyframeOf = ({ x, y, z = 0, yaw = 0 }: Omit<Moved, "$typeName">, tick: number): Keyframe => ({
  x,
  y,
  z,
  yaw,
  tick,
});

/** An entity on its way from one place to another, or at rest in the second. */
class Track {
  from: Keyframe;
  begin = 0;
  end = Number.NEGATIVE_INFINITY;

  constructor(
    readonly identity: Pick<Entity, "id" | "kind" | "slot">,
    public state: Uint8Array,
    public to: Keyframe,
  ) {
    this.from = to;
  }

  at(tick: number): Keyframe {
    const { from, to, begin, end } = this;
    if (tick >= end) return to;
    const share = Math.max(0, (tick - begin) / (end - begin));
    const place = plus(from, times(minus(to, from), share));
    return { ...place, ...turnedToward(from, to, share), tick: from.tick + (to.tick - from.tick) * share };
  }

  rest(at: Keyframe = this.to): void {
    [this.to, this.end] = [at, Number.NEGATIVE_INFINITY];
  }
}

/**
 * Shows a player's view at any moment between two ticks. Entities enter, leave, jump and change state
 * when their tick is drawn, not when it arrives.
 */
export class Interpolator {
  readonly #waiting: World[] = [];
  /** The update whose moves are under way. */
  #begun?: World;
  readonly #tracks = new Map<number, Track>();
  #tick = 0;
  #shown = 0;

  /** Takes the next World message, unpacked. It keeps the message, so do not change it afterwards. */
  receive(update: World): void {
    // A resumed match may count its ticks afresh, and then the old ones would never come due.
    const restarted = (this.#waiting.at(-1)?.tick ?? this.#shown) > update.tick;
    this.#applyWhile(() => restarted || this.#waiting.length >= maxWaitingUpdates);
    if (restarted) for (const track of this.#tracks.values()) track.rest();
    this.#waiting.push(update);
  }

  /**
   * The view at a tick, in order of id.
   * It never guesses ahead, and never undoes an update whose tick it has reached.
   */
  at(tick: number): Entity[] {
    this.#applyWhile((oldest) => oldest.tick <= tick);
    const next = this.#waiting[0];
    if (next && tick >= next.tick - 1) this.#begin(next);
    if (next && tick >= next.tick - 0.5) this.#shown = next.tick;
    this.#tick = tick;
    const drawn = [...this.#tracks.values()].map((track) => {
      const { x, y } = track.at(tick);
      return { ...track.identity, state: track.state, x, y };
    });
    return drawn.sort((a, b) => a.id - b.id);
  }

  /** An entity's height and facing at the tick that `at` was last given. */
  pose(id: number): Pose {
    const { z = 0, yaw = 0 } = this.#tracks.get(id)?.at(this.#tick) ?? {};
    return { z, yaw };
  }

  /** The tick whose positions are nearest to what `at` last gave: the one to put in a Hit. */
  shown(): number {
    return this.#shown;
  }

  /** `shown`, for one entity. It is earlier for one whose moves are held back by moves_per_tick. */
  shownFor(id: number): number {
    const track = this.#tracks.get(id);
    if (!track || track.end <= Math.max(this.#tick, track.to.tick)) return this.#shown;
    return Math.min(this.#shown, Math.round(track.at(this.#tick).tick));
  }

  /**
   * Sets off the moves of an update. It holds the changes of one tick, however long the silence before it.
   * A move that was held back takes as long as it was awaited, and a tick more, so that the next is there in time.
   */
  #begin(update: World): void {
    if (this.#begun === update) return;
    this.#begun = update;
    const { tick, waits = [] } = update;
    const jumped = new Set(update.jumped);
    for (const [i, moved] of update.moved.entries()) {
      const [track, wait] = [this.#tracks.get(moved.id), waits[i] ?? 0];
      if (!track || jumped.has(moved.id)) continue;
      const from = track.at(tick - 1);
      track.from = { ...from, tick: Math.max(from.tick, tick - 2 * (wait + 1) - 1) };
      track.to = keyframeOf(moved, tick);
      [track.begin, track.end] = [tick - 1, wait > 0 ? tick + wait + 1 : Math.max(track.end, tick)];
    }
  }

  #applyWhile(due: (oldest: World) => boolean): void {
    for (let oldest = this.#waiting[0]; oldest && due(oldest); oldest = this.#waiting[0]) {
      this.#waiting.shift();
      this.#begin(oldest);
      this.#apply(oldest);
    }
  }

  #apply(update: World): void {
    [this.#shown, this.#begun] = [update.tick, undefined];
    for (const id of update.left) this.#tracks.delete(id);
    for (const entity of update.entered) {
      const { id, kind, slot, state } = entity;
      this.#tracks.set(id, new Track({ id, kind, slot }, state, keyframeOf(entity, update.tick)));
    }
    const jumped = new Set(update.jumped);
    for (const moved of update.moved) {
      const track = this.#tracks.get(moved.id);
      if (track && (track.end <= update.tick || jumped.has(moved.id)))
        track.rest(keyframeOf(moved, update.tick));
    }
    for (const { id, state } of update.changed) Object.assign(this.#tracks.get(id) ?? {}, { state });
  }
}
