import { type Field, type Fields, Type } from "../declared/type.js";
import { type Bounds, Walls } from "../walls/walls.js";
import { Entity, Player } from "./entity.js";
import type { Game } from "./game.js";
import { type GameMap, parseMap } from "./level.js";
import { Match } from "./match.js";
import { Random } from "./random.js";
import type { Definition } from "./rules.js";
import { type Effect, type Exchange, Op, type Seat, type Setup, type View } from "./worker_pb.js";

const movedBytes = 20;
const noBytes = new Uint8Array(0);
/** The exchanges of one message share a buffer, and making a view of it takes longer than reading one. */
let lastView = new DataView<ArrayBufferLike>(noBytes.buffer);
const utf8 = { encoder: new TextEncoder(), decoder: new TextDecoder() };

/** Stands in for a kind that game.proto does not have. It keeps the fields that are stored. */
const undeclared = new Type<Fields>("an undeclared kind", {}, () => []);

export const typeOf = (codec: unknown) => (codec ?? undeclared) as Type<Fields>;
export const toJSON = (value: unknown) => utf8.encoder.encode(JSON.stringify(value ?? null));
export const fromJSON = (data: Uint8Array) => JSON.parse(utf8.decoder.decode(data) || "null");
/** Protobuf's strings hold no lone surrogate. */
export const wellFormed = (text: string) => utf8.decoder.decode(utf8.encoder.encode(text));

export function kindOf(game: Game, number: number): string {
  const names = Object.keys(game.kinds);
  return names.find((name) => game.kinds[name]?.options.kind === number) ?? (number ? "" : game.player);
}

export function whole(n: number): number {
  if (!(Math.abs(n) < 2 ** 31 - 1)) throw new RangeError(`${n} is not a number that the world can hold`);
  return Math.round(n) | 0;
}

const holdsObjects = ({ type, list, key }: Field) =>
  list || key || typeof type !== "string" || type === "bytes";

/** The properties of each type that holds only numbers and text, and null for any other. */
const flatTypes = new WeakMap<Type<Fields>, string[] | null>();

function flatPropertiesOf(type: Type<Fields>): string[] | null {
  if (!flatTypes.has(type))
    flatTypes.set(type, type.fields.some(holdsObjects) ? null : type.fields.map(({ property }) => property));
  return flatTypes.get(type) ?? null;
}

/** A declared state, which is decoded when the rules first look at it. */
export class State {
  /** The call in progress has looked at it. */
  lent = false;
  #value: Fields | undefined;
  readonly #flat: string[] | null;
  /** What a flat value held when it was last encoded or decoded. Most calls only look, and comparing is cheaper than encoding. */
  readonly #held: unknown[] = [];

  constructor(
    readonly type: Type<Fields>,
    readonly owner: Entity<Game> | undefined,
    public bytes: Uint8Array = noBytes,
  ) {
    this.#flat = flatPropertiesOf(type);
  }

  get value(): Fields {
    if (!this.#value) {
      this.#value = this.type.decode(this.bytes);
      this.#hasChanged(this.#value);
    }
    return this.#value;
  }

  set(bytes: Uint8Array): void {
    this.bytes = bytes;
    this.#value = undefined;
  }

  /** Encodes what the rules have changed. `bytes` stays the same object if that is nothing. */
  commit(): void {
    const value = this.#value;
    if (value && this.#hasChanged(value)) this.bytes = this.type.reencode(value as never, this.bytes);
  }

  /** The rules may have put one list in two states, or a constant of theirs, so such a value must not outlast its call. */
  takeBack(): void {
    this.lent = false;
    if (!this.#flat) this.#value = undefined;
  }

  /** Since it was last asked. One that is not flat may have. */
  #hasChanged(value: Fields): boolean {
    const [flat, held] = [this.#flat, this.#held];
    let changed = !flat;
    for (let i = 0; flat && i < flat.length; i++) {
      const now = value[flat[i] as string];
      if (Object.is(now, held[i])) continue;
      held[i] = now;
      changed = true;
    }
    return changed;
  }
}

/** A worker's copy of one match, and what the call in progress has done to it. */
export class Mirror {
  readonly match: Match<Game> = new Match(this);
  readonly state: State;
  readonly seats = new Map<number, Seat>();
  readonly entities = new Map<number, Entity<Game>>();
  /** Those that a call of this exchange names, though they have left the world. */
  readonly departed = new Map<number, Entity<Game>>();
  tick = 0;
  nextEntity = 0;
  nextTimer = 0;
  hasEnded = false;
  /** A call has asked for a view, and must be run again once the server sends them. */
  wantsViews = false;

  /** In order of id. */
  readonly ordered: Entity<Game>[] = [];
  /** Their ids, which are quicker to search. */
  readonly #ids: number[] = [];
  readonly #views = new WeakMap<Entity<Game>, View>();
  readonly #byKind = new Map<string, Entity<Game>[]>();
  /** Rules ask for one kind many times in a row. */
  #lastKind: string | undefined;
  #lastList: Entity<Game>[] = [];
  #seed: Uint8Array = noBytes;
  #random: Random | undefined;
  #map: GameMap | undefined;
  #walls: Walls | undefined;

  #effects: Partial<Effect>[] | undefined;
  #lent: State[] = [];
  #undo: (() => void)[] = [];

  constructor(
    readonly definition: Definition,
    readonly setup: Setup,
  ) {
    this.state = new State(typeOf(definition.game.match), undefined);
  }

  get random(): Random {
    this.#random ??= new Random(this.#seed);
    return this.#random;
  }

  get map(): GameMap {
    this.#map ??= parseMap(this.setup.map);
    return this.#map;
  }

  get walls(): Walls {
    this.#walls ??= this.setup.openDoors.reduce(
      (walls, door) => walls.withDoor(door, true),
      new Walls(this.map.walls).within(this.setup.bounds as unknown as Bounds),
    );
    return this.#walls;
  }

  set walls(walls: Walls) {
    this.#walls = walls;
  }

  /** In order of id. */
  ofKind(kind: string): Entity<Game>[] {
    if (kind === this.#lastKind) return this.#lastList;
    let list = this.#byKind.get(kind);
    if (!list) {
      if (!Object.hasOwn(this.definition.game.kinds, kind) && kind !== this.definition.game.player && kind)
        throw new TypeError(`game.proto has no kind called ${kind}`);
      list = [];
      this.#byKind.set(kind, list);
    }
    this.#lastKind = kind;
    this.#lastList = list;
    return list;
  }

  add(entity: Entity<Game>): void {
    const [list, index] = [this.ofKind(entity.kind), this.#indexOf(entity.id)];
    let at = list.length;
    while (at > 0 && (list[at - 1] as Entity<Game>).id > entity.id) at--;
    list.splice(at, 0, entity);
    this.ordered.splice(index, 0, entity);
    this.#ids.splice(index, 0, entity.id);
    this.entities.set(entity.id, entity);
    entity.gone = false;
  }

  remove(entity: Entity<Game>): void {
    const [list, index] = [this.ofKind(entity.kind), this.#indexOf(entity.id)];
    list.splice(list.indexOf(entity), 1);
    this.ordered.splice(index, 1);
    this.#ids.splice(index, 1);
    this.entities.delete(entity.id);
    entity.gone = true;
  }

  /** Where an id is in `ordered`, or would be. */
  #indexOf(id: number): number {
    let [low, high] = [0, this.#ids.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((this.#ids[middle] as number) < id) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  viewOf(viewer: Entity<Game>): Entity<Game>[] {
    if (!this.setup.hasViews) {
      this.wantsViews = true;
      throw new Error("the views have yet to come");
    }
    const own = this.#views.get(viewer);
    if (!own || viewer.gone) return [];
    if (own.filtered) return own.sees.flatMap((id) => this.entities.get(id) ?? []);
    return this.ordered.filter((entity) => {
      const other = this.#views.get(entity);
      return other && Math.abs(other.cellX - own.cellX) <= 1 && Math.abs(other.cellY - own.cellY) <= 1;
    });
  }

  /** Takes what has changed in the match. */
  update(exchange: Exchange): void {
    ({
      tick: this.tick,
      nextEntity: this.nextEntity,
      nextTimer: this.nextTimer,
      seed: this.#seed,
    } = exchange);
    this.#random = undefined;
    if (this.departed.size > 0) this.departed.clear();
    for (const seat of exchange.seats) {
      const player = this.entities.get(2 * seat.slot - 1);
      if (seat.userId) this.seats.set(seat.slot, seat);
      else this.seats.delete(seat.slot);
      if (seat.userId && player instanceof Player) player.seat = seat;
    }
    if (exchange.removed.length + exchange.entities.length > 0) this.#replace(exchange);
    this.#move(exchange.moved);
    for (const view of exchange.views) this.#views.set(this.entities.get(view.entity) as Entity<Game>, view);
  }

  #replace(exchange: Exchange): void {
    const removed = new Map(exchange.removed.map((id) => [id, this.entities.get(id)]));
    for (const entity of removed.values()) if (entity) this.remove(entity);
    for (const { id, kind, slot, state, radius, gone } of exchange.entities) {
      if (id === 0) {
        this.state.set(state);
        continue;
      }
      const entity = this.entities.get(id) ?? removed.get(id) ?? this.#make(id, kind, slot);
      if (gone) this.departed.set(id, entity);
      else if (entity.gone) this.add(entity);
      entity.declared.set(state);
      entity.size = radius;
    }
  }

  #move({ buffer, byteOffset, length }: Uint8Array): void {
    if (lastView.buffer !== buffer) lastView = new DataView(buffer);
    const [moved, ids] = [lastView, this.#ids];
    for (let at = byteOffset, i = 0; at + movedBytes <= byteOffset + length; at += movedBytes, i++) {
      const id = moved.getUint32(at, true);
      if (i >= ids.length || ids[i] !== id) i = this.#indexOf(id); // Most come in order.
      (i < ids.length && ids[i] === id ? this.ordered[i] : this.departed.get(id))?.place(
        moved.getInt32(at + 4, true),
        moved.getInt32(at + 8, true),
        moved.getInt32(at + 12, true),
        moved.getInt32(at + 16, true),
      );
    }
  }

  #make(id: number, kind: number, slot: number): Entity<Game> {
    const name = kindOf(this.definition.game, kind);
    return slot ? new Player(this, id, name, slot) : new Entity(this, id, name);
  }

  /** Outside a call the state is a copy, so that nothing changes unnoticed. */
  lend(state: State): Fields {
    if (!this.#effects) return state.type.decode(state.bytes);
    if (!state.lent) {
      state.lent = true;
      this.#lent.push(state);
    }
    return state.value;
  }

  /** Adds an effect to the call in progress, with the way to take its change to the mirror back. */
  do(effect: Partial<Effect>, undo?: () => void): void {
    if (!this.#effects) throw new Error("a match can be changed only while one of its hooks runs");
    if (effect.data !== undefined && !(effect.data instanceof Uint8Array))
      throw new TypeError("plain bytes are a Uint8Array");
    if (effect.name) effect.name = wellFormed(effect.name);
    this.#effects.push(effect);
    if (undo) this.#undo.push(undo);
  }

  /** Gives the name and the bytes of an event. */
  encode([name, event]: [string, unknown] | [Uint8Array]): Partial<Effect> {
    if (typeof name !== "string") return { data: name };
    if (!Object.hasOwn(this.definition.game.events, name))
      throw new TypeError(`game.proto has no event called ${name}`);
    const type = typeOf(this.definition.game.events[name]);
    return { name: type.name, data: type.encode(event as never) };
  }

  /** Runs a call, and gives its effects. If it throws, the mirror is as it was. */
  attempt(call: () => void): Partial<Effect>[] {
    const effects: Partial<Effect>[] = [];
    this.#effects = effects;
    try {
      call();
      for (const state of this.#lent) this.#commit(state);
      return effects;
    } catch (error) {
      for (const undo of this.#undo.reverse()) undo();
      for (const state of this.#lent) state.set(state.bytes);
      throw error;
    } finally {
      for (const state of this.#lent) state.takeBack();
      this.#effects = undefined;
      this.#lent = [];
      this.#undo = [];
    }
  }

  #commit(state: State): void {
    if (state.owner?.gone) return;
    const before = state.bytes;
    state.commit();
    if (state.bytes !== before)
      this.do({ op: Op.STATE, entity: state.owner?.id ?? 0, data: state.bytes }, () => state.set(before));
  }
}
