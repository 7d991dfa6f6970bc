import { recordsOf } from "../declared/delta.js";
import type { Type } from "../declared/type.js";
import { equalBytes } from "../wire/bytes.js";
import type { Moved, World } from "../wire/douki_pb.js";
import { minus, type Point, type Pose, plus, times, turnedToward } from "./point.js";
import { State } from "./state.js";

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
    public state: State,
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

/** An entity's entering, with no old state; its leaving, with no new one; or a change. The match's has no entity. */
interface Happening {
  readonly entity?: Entity;
  readonly old?: State;
  readonly now?: State;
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
  #pinned = 0;
  #pin: Point | undefined;
  #match = new State();
  readonly #listeners = new Set<(happening: Happening) => void>();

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
    const drawn = [...this.#tracks.values()].map((track) => this.#drawn(track, track.at(tick)));
    return drawn.sort((a, b) => a.id - b.id);
  }

  /** Draws one entity at a place of the caller's, such as a predictor's. An id of 0 pins none. */
  pin(id: number, at?: Point): void {
    [this.#pinned, this.#pin] = [id, at];
  }

  #drawn({ identity, state }: Track, place: Point): Entity {
    const { x, y } = (identity.id === this.#pinned && this.#pin) || place;
    return { ...identity, state: state.bytes, x, y };
  }

  #happening(track: Track, states: Omit<Happening, "entity">): Happening {
    return { entity: this.#drawn(track, track.to), ...states };
  }

  /** An entity's height and facing at the tick that `at` was last given. */
  pose(id: number): Pose {
    const { z = 0, yaw = 0 } = this.#tracks.get(id)?.at(this.#tick) ?? {};
    return { z, yaw };
  }

  /**
   * An entity's declared state at the tick that `at` was last given, unless it is out of view or of another kind.
   * The object is shared and never changes, so do not write to it.
   */
  stateOf<T extends object>(kind: Type<T>, id: number): Readonly<T> | undefined {
    const track = this.#tracks.get(id);
    return track && track.identity.kind === kind.options.kind ? track.state.as(kind) : undefined;
  }

  /** `stateOf`, for the match's own state. It is empty until the first World is drawn. */
  matchState<T extends object>(type: Type<T>): Readonly<T> {
    return this.#match.as(type);
  }

  /** Has `at` call a function for each entity of one kind that has entered the view. It gives the function that stops that. */
  onEnter<T extends object>(
    kind: Type<T>,
    entered: (entity: Entity, state: Readonly<T>) => void,
  ): () => void {
    return this.#listen(
      kind,
      ({ entity, old, now }) => entity && now && !old && entered(entity, now.as(kind)),
    );
  }

  /** `onEnter`, for those that have left, with their last state. */
  onLeave<T extends object>(kind: Type<T>, left: (entity: Entity, last: Readonly<T>) => void): () => void {
    return this.#listen(kind, ({ entity, old, now }) => entity && old && !now && left(entity, old.as(kind)));
  }

  /**
   * `onEnter`, for each change of one field. For the match's state there is no entity, and a first value
   * that is not zero counts as a change.
   */
  onChange<T extends object>(
    type: Type<T>,
    property: keyof T & string,
    changed: (entity: Entity | undefined, old: Readonly<T>, now: Readonly<T>) => void,
  ): () => void {
    const field = type.fields.find((field) => field.property === property);
    if (!field) throw new RangeError(`${type.name} has no field "${property}"`);
    const valueIn = ({ bytes }: State) => recordsOf(bytes, field.number);
    return this.#listen(type, ({ entity, old, now }) => {
      if (old && now && !equalBytes(valueIn(old), valueIn(now))) changed(entity, old.as(type), now.as(type));
    });
  }

  /** `onEnter`, for entities of every kind, declared or not. */
  onAnyEnter(entered: (entity: Entity) => void): () => void {
    return this.#listenToAll(({ entity, old }) => entity && !old && entered(entity));
  }

  /** `onLeave`, for entities of every kind. */
  onAnyLeave(left: (entity: Entity) => void): () => void {
    return this.#listenToAll(({ entity, now }) => entity && !now && left(entity));
  }

  #listen({ options }: Pick<Type<object>, "options">, hear: (happening: Happening) => unknown): () => void {
    return this.#listenToAll((happening) => happening.entity?.kind === options.kind && hear(happening));
  }

  #listenToAll(listener: (happening: Happening) => unknown): () => void {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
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
    const happenings: Happening[] = [];
    for (const id of [...update.left, ...update.entered.map(({ id }) => id)]) {
      const track = this.#tracks.get(id);
      if (track) happenings.push(this.#happening(track, { old: track.state }));
      this.#tracks.delete(id);
    }
    for (const entity of update.entered) {
      const { id, kind, slot, state } = entity;
      const track = new Track({ id, kind, slot }, new State(state), keyframeOf(entity, update.tick));
      this.#tracks.set(id, track);
      happenings.push(this.#happening(track, { now: track.state }));
    }
    const jumped = new Set(update.jumped);
    for (const moved of update.moved) {
      const track = this.#tracks.get(moved.id);
      if (track && (track.end <= update.tick || jumped.has(moved.id)))
        track.rest(keyframeOf(moved, update.tick));
    }
    for (const { id, state } of update.changed) {
      const track = this.#tracks.get(id);
      if (!track) continue;
      const old = track.state;
      track.state = new State(state);
      happenings.push(this.#happening(track, { old, now: track.state }));
    }
    if (update.matchState) {
      const old = this.#match;
      this.#match = new State(update.matchState);
      happenings.push({ old, now: this.#match });
    }
    // After the whole update, so that a listener may look at any of it.
    for (const happening of happenings) for (const listener of this.#listeners) listener(happening);
  }
}
