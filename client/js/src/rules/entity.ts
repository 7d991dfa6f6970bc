import { clampTo } from "../walls/vector.js";
import type { Emitted, Game, Kind, Point, StateOf } from "./game.js";
import { type Mirror, State, toJSON, typeOf, whole } from "./mirror.js";
import type { Destination } from "./rules.js";
import { type Effect, Op, Seat } from "./worker_pb.js";

/** An entity of one kind. That of kind 0 is a player. */
export type EntityOf<G extends Game, K extends Kind<G>> = K extends G["player"] ? Player<G> : Entity<G, K>;

/** An entity of any kind. Compare its `kind` to learn the type of its state. */
export type AnyEntity<G extends Game> = EntityOf<G, Kind<G>>;

/** The room that an entity takes up. */
export interface Body {
  readonly radius: number;
  /** It pushes, and is never pushed. */
  readonly fixed?: boolean;
  /** It only touches, as a coin does. */
  readonly sensor?: boolean;
}

const visibilities = { nearby: 0, never: 1, always: 2 } as const;
export type Visibility = keyof typeof visibilities;

const walkingFlag = 1 << 16;

/** A player, a monster or a thing. Once it has left the world, changes to it do nothing. */
export class Entity<G extends Game, K extends string = Kind<G>> implements Point {
  // What every tick needs comes first, to share a line of the processor's cache.
  #x = 0;
  #y = 0;
  #z = 0;
  #yaw = 0;
  #walking = false;
  /** These two repeat the order of a chase, since rules give it again on every tick. */
  #prey = 0;
  #gap = 0;
  readonly #mirror: Mirror;
  /** The last that it was given, which need not be sent again while it walks. */
  #order: Partial<Effect> | undefined;

  /** @internal */ readonly declared: State;
  /** @internal */ gone = true;
  /** @internal */ size = 0;
  readonly id: number;
  readonly kind: K;

  /** @internal */
  constructor(mirror: Mirror, id: number, kind: K) {
    this.#mirror = mirror;
    this.id = id;
    this.kind = kind;
    this.declared = new State(typeOf(mirror.definition.game.kinds[kind]), this as never);
  }

  /** Its declared state, to be changed in place. */
  get state(): StateOf<G, K> {
    return this.#mirror.lend(this.declared) as StateOf<G, K>;
  }

  get x(): number {
    return this.#x;
  }

  get y(): number {
    return this.#y;
  }

  get z(): number {
    return this.#z;
  }

  /** 65,536 to the full turn. */
  get yaw(): number {
    return this.#yaw;
  }

  /** What `m.setBody` gives its kind shows from the next tick. */
  get radius(): number {
    return this.size;
  }

  /** It has a `goTo` or a `chase` that has not ended. */
  get isWalking(): boolean {
    return this.#walking;
  }

  /** It is no longer in the world. */
  get isGone(): boolean {
    return this.gone;
  }

  distanceTo({ x, y }: Point): number {
    return Math.sqrt((x - this.#x) ** 2 + (y - this.#y) ** 2);
  }

  /** What it saw as this tick began, itself included, in order of id. That is its nine cells, or all that a player is shown. */
  view(): AnyEntity<G>[] {
    return this.#mirror.viewOf(this as never) as never;
  }

  /** Walks round walls and bodies until it is so near to a goal. The rules then hear `arrived` or `unreachable`. */
  goTo({ x, y }: Point, within = 0): void {
    this.#give({ op: Op.GO_TO, x: whole(x), y: whole(y), n: whole(within) });
  }

  /** Is `goTo` for a goal that moves. With no target, it stops. */
  chase(target: { readonly id: number; readonly isGone: boolean } | undefined, within = 0): void {
    if (!target || target.isGone) {
      if (this.#walking) this.stop();
    } else if (!this.#walking || this.#prey !== target.id || this.#gap !== within) {
      this.#give({ op: Op.CHASE, other: target.id, n: whole(within) });
    }
  }

  /** Keeps it moving in a direction, where a length of 1000 is its top speed. It ends a walk. */
  steer({ x, y }: Point): void {
    this.#give({ op: Op.STEER, x: whole(x), y: whole(y) });
  }

  stop(): void {
    this.steer({ x: 0, y: 0 });
  }

  /** Moves it by so much over some ticks, along walls: a dash or a knock-back. */
  dash({ x, y }: Point, ticks: number): void {
    this.do({ op: Op.DASH, x: whole(x), y: whole(y), n: whole(ticks) });
  }

  /** Puts it at a position, or the nearest where it fits. Clients draw it gliding there. */
  move(to: Point): void {
    this.#put(Op.MOVE, to);
  }

  /** Is `move`, drawn as a jump. */
  teleport(to: Point): void {
    this.#put(Op.TELEPORT, to);
  }

  setSpeed(unitsPerSecond: number): void {
    this.do({ op: Op.SPEED, n: whole(unitsPerSecond) });
  }

  setHeight(z: number): void {
    if (!this.#change({ op: Op.HEIGHT, n: whole(z) })) return;
    this.#z = whole(z);
    this.settle(this);
  }

  setFacing(yaw: number): void {
    if (this.#change({ op: Op.FACING, n: whole(yaw) })) this.#yaw = whole(yaw) & 0xffff;
  }

  /** Gives it a body of its own, in place of its kind's. */
  setBody({ radius, fixed, sensor }: Body): void {
    if (!this.#change({ op: Op.BODY, n: whole(radius), x: fixed ? 1 : 0, y: sensor ? 1 : 0 })) return;
    this.size = whole(radius);
    this.settle(this);
  }

  /** Says when one player sees it, or with no viewer when everyone does. */
  setVisibility(visibility: Visibility, viewer?: { readonly slot: number }): void {
    this.do({ op: Op.VISIBILITY, slot: whole(viewer?.slot ?? 0), n: whole(visibilities[visibility]) });
  }

  /** Sends an event to the players who see it. */
  emit(...event: Emitted<G>): void {
    this.do({ op: Op.EMIT, ...this.#mirror.encode(event as never) });
  }

  /** @internal */
  place(x: number, y: number, z: number, flags: number): void {
    this.#x = x;
    this.#y = y;
    this.#z = z;
    this.#yaw = flags & 0xffff;
    this.#walking = (flags & walkingFlag) !== 0;
  }

  /** @internal Puts it where the server will. */
  settle(to: Point): void {
    const { match } = this.#mirror;
    let at = clampTo(match.bounds, to);
    if (this.size > 0) at = match.walls.free({ x: at.x, y: at.y, z: this.#z, radius: this.size });
    this.#x = at.x;
    this.#y = at.y;
  }

  /** @internal */
  do(effect: Partial<Effect>, undo?: () => void): void {
    effect.entity = this.id;
    if (!this.gone) this.#mirror.do(effect, undo);
  }

  /** Comes before the change that the effect makes to the mirror. It gives false if there must be none. */
  #change(effect: Partial<Effect>): boolean {
    const [x, y, z, size, order] = [this.#x, this.#y, this.#z, this.size, this.#order];
    const flags = this.#yaw | (this.#walking ? walkingFlag : 0);
    this.do(effect, () => {
      this.place(x, y, z, flags);
      this.size = size;
      this.#keep(order);
    });
    return !this.gone;
  }

  #put(op: Op, { x, y }: Point): void {
    const to = { x: whole(x), y: whole(y) };
    if (this.#change({ op, x: to.x, y: to.y })) this.settle(to);
  }

  #give(order: Partial<Effect>): void {
    const last = this.#order;
    const isRepeat = last && last.op === Op.GO_TO && last.x === order.x && last.y === order.y;
    if (isRepeat && order.op === Op.GO_TO && last.n === order.n && this.#walking) return;
    if (!this.#change(order)) return;
    this.#keep(order);
    this.#walking = order.op !== Op.STEER;
  }

  #keep(order: Partial<Effect> | undefined): void {
    this.#order = order;
    this.#prey = order?.other ?? 0;
    this.#gap = order?.n ?? 0;
  }
}

/** A player's entity, and their seat. */
export class Player<G extends Game> extends Entity<G, G["player"]> {
  readonly slot: number;
  /** @internal */ seat: Seat;
  readonly #mirror: Mirror;

  /** @internal */
  constructor(mirror: Mirror, id: number, kind: string, slot: number) {
    super(mirror, id, kind);
    this.#mirror = mirror;
    this.slot = slot;
    this.seat = mirror.seats.get(slot) ?? Seat.create({ quit: true });
  }

  get userId(): string {
    return this.seat.userId;
  }

  get username(): string {
    return this.seat.username;
  }

  /** This and `data` come from the config's seats. */
  get team(): number {
    return this.seat.team;
  }

  get data(): string {
    return this.seat.data;
  }

  /** The player's own word, from the lobby. */
  get pick(): Uint8Array {
    return this.seat.pick;
  }

  /** The value that `admit` gave. */
  get admitted(): unknown {
    return this.seat.admitted ? JSON.parse(this.seat.admitted) : undefined;
  }

  /** In `left`: they have given their seat up, are removed, or travel. */
  get hasQuit(): boolean {
    return this.seat.quit;
  }

  /** Sends an event to this player alone, with the fields that an owner sees. */
  tell(...event: Emitted<G>): void {
    this.do({ op: Op.EMIT_TO, slot: this.slot, ...this.#mirror.encode(event as never) });
  }

  /** Lets them see so many cells in each direction, from 1 to 16. */
  setSight(cells: number): void {
    this.do({ op: Op.SIGHT, slot: this.slot, n: whole(cells) });
  }

  /** Gives them another player's view, or with none their own again. */
  follow(target: { readonly slot: number } | undefined): void {
    this.do({ op: Op.FOLLOW, slot: this.slot, other: whole(target?.slot ?? 0) >>> 0 });
  }

  /** Shows them up to the last 30 seconds as another player saw those, without that player's own fields. It needs `world.record`. */
  showKillCam(of: { readonly slot: number }, seconds: number): void {
    this.do({ op: Op.KILL_CAM, slot: this.slot, other: whole(of.slot) >>> 0, n: whole(1000 * seconds) });
  }

  /** Keeps up to the last 30 seconds of the whole world for the operator, as evidence about them. It needs `world.record`. */
  clip(seconds: number, note = ""): void {
    this.do({ op: Op.CLIP, slot: this.slot, n: whole(1000 * seconds), name: note });
  }

  /** Keeps their entity in the world for so long after they have gone. */
  setLinger(seconds: number): void {
    this.do({ op: Op.LINGER, slot: this.slot, n: whole(1000 * seconds) });
  }

  /** Takes their seat away. They are shown the reason, and may join afresh. */
  kick(reason: string): void {
    this.do({ op: Op.KICK, slot: this.slot, name: reason });
  }

  /** Sends them to another zone. `left` follows, and can still change their character. */
  travel(to: Destination): void {
    this.do({ op: Op.TRAVEL, slot: this.slot, data: toJSON(to) });
  }
}
