import { base64Encode } from "@bufbuild/protobuf/wire";
import type { Init } from "../declared/index.js";
import type { Bounds, Walls } from "../walls/walls.js";
import { type AnyEntity, type Body, Entity, type EntityOf, type Player } from "./entity.js";
import type { Emitted, Game, Kind, MatchState, Point, StateOf } from "./game.js";
import type { GameMap } from "./level.js";
import { type Mirror, toJSON, typeOf, whole } from "./mirror.js";
import type { StorageKey } from "./nakama.js";
import type { Random } from "./random.js";
import type { Impact } from "./rules.js";
import { Op } from "./worker_pb.js";

/** A player, or a user's id. */
type User = { readonly userId: string } | string;
type Wallet = Readonly<Record<string, number>>;

const idOf = (user: User) => (typeof user === "string" ? user : user.userId);

/** The rules' hold on a running match. A change holds at once, and reaches the players with the next tick. */
export class Match<G extends Game> {
  readonly #mirror: Mirror;

  /** @internal */
  constructor(mirror: Mirror) {
    this.#mirror = mirror;
  }

  get key(): string {
    return this.#mirror.setup.key;
  }

  get preset(): string {
    return this.#mirror.setup.preset;
  }

  /** It is "" unless the match is one. */
  get zone(): string {
    return this.#mirror.setup.zone;
  }

  get tags(): Readonly<Record<string, string>> {
    return Object.fromEntries(this.#mirror.setup.tags);
  }

  get tickRate(): number {
    return this.#mirror.setup.tickRate;
  }

  /** Counts from 1 again after a resume, so use a timer for what must last. */
  get tick(): number {
    return this.#mirror.tick;
  }

  /** The match's own declared state, to be changed in place. */
  get state(): MatchState<G> {
    return this.#mirror.lend(this.#mirror.state) as MatchState<G>;
  }

  get random(): Random {
    return this.#mirror.random;
  }

  get map(): GameMap {
    return this.#mirror.map;
  }

  /** The map's, with its doors as they stand. */
  get walls(): Walls {
    return this.#mirror.walls;
  }

  get bounds(): Bounds {
    return this.#mirror.setup.bounds as unknown as Bounds;
  }

  /** Those who are in the match now, in slot order. */
  get players(): Player<G>[] {
    const all = this.#mirror.ofKind(this.#mirror.definition.game.player) as unknown as Player<G>[];
    return all.filter((player) => player.seat.present);
  }

  /** The entities of one kind, in order of id. The list is a copy, so the world may be changed on the way. */
  all<K extends Kind<G>>(kind: K): EntityOf<G, K>[] {
    return this.#mirror.ofKind(kind).slice() as never;
  }

  /** Gives undefined unless the world has such an entity, so it also checks an id that a player has sent. */
  get<K extends Kind<G>>(kind: K, id: number): EntityOf<G, K> | undefined {
    const entity = this.#mirror.entities.get(id);
    return (entity?.kind === kind ? entity : undefined) as never;
  }

  /** The nearest other entity of a kind, in a straight line. Of equals it gives the lower id. */
  nearest<K extends Kind<G>>(to: Point, kind: K): EntityOf<G, K> | undefined {
    const { x, y } = to;
    let best: Point | undefined;
    let least = Number.POSITIVE_INFINITY;
    for (const entity of this.#mirror.ofKind(kind)) {
      const square = (entity.x - x) ** 2 + (entity.y - y) ** 2;
      if (square < least && entity !== to) {
        best = entity;
        least = square;
      }
    }
    return best as never;
  }

  /** The entities of a kind that are no farther than a radius from a point. */
  within<K extends Kind<G>>(centre: Point, radius: number, kind: K): EntityOf<G, K>[] {
    return this.#mirror.ofKind(kind).filter((entity) => entity.distanceTo(centre) <= radius) as never;
  }

  /** Each pair of circles that touch, with the larger first. An entity's circle is its body, or has the radius given. One with a negative radius takes no part. */
  overlaps(radius = (entity: AnyEntity<G>) => entity.radius): [AnyEntity<G>, AnyEntity<G>][] {
    const circles = (this.#mirror.ordered as never as AnyEntity<G>[])
      .map((entity) => ({ entity, r: radius(entity) }))
      .filter(({ r }) => r >= 0)
      .sort((a, b) => a.entity.x - a.r - (b.entity.x - b.r));
    const pairs: [AnyEntity<G>, AnyEntity<G>][] = [];
    circles.forEach((a, i) => {
      for (let b = circles[++i]; b && b.entity.x - b.r <= a.entity.x + a.r; b = circles[++i]) {
        if (a.entity.distanceTo(b.entity) > a.r + b.r) continue;
        pairs.push(
          (a.r - b.r || b.entity.id - a.entity.id) > 0 ? [a.entity, b.entity] : [b.entity, a.entity],
        );
      }
    });
    return pairs.sort(([a, b], [c, d]) => a.id - c.id || b.id - d.id);
  }

  /**
   * Follows a level ray against the walls and the bodies as they stand now. It passes through the entity that it starts from,
   * and those that the filter refuses. A shot brings its own ray, cast in the past.
   */
  cast(from: Point, to: Point, filter?: (entity: AnyEntity<G>) => boolean): Impact<G> | undefined {
    const z = from instanceof Entity ? from.z + this.#mirror.setup.eyeHeight : 0;
    const wall = this.walls.cast(from, to, z)?.at;
    const [dx, dy] = [(wall ?? to).x - from.x, (wall ?? to).y - from.y];
    let [nearest, first] = [Number.POSITIVE_INFINITY, undefined as Entity<Game> | undefined];
    for (const entity of this.#mirror.entities.values()) {
      const [cx, cy] = [entity.x - from.x, entity.y - from.y];
      const [a, b, c] = [dx * dx + dy * dy, dx * cx + dy * cy, cx * cx + cy * cy - entity.radius ** 2];
      const share = c <= 0 ? 0 : (b - Math.sqrt(b * b - a * c)) / a;
      const isNearer = share < nearest || (share === nearest && entity.id < (first?.id ?? 0));
      if (!isNearer || share < 0 || share > 1 || entity.radius === 0 || entity === from) continue;
      if (filter?.(entity as never) ?? true) [nearest, first] = [share, entity];
    }
    if (!first) return wall && { x: wall.x, y: wall.y, entity: undefined };
    return { x: whole(from.x + dx * nearest), y: whole(from.y + dy * nearest), entity: first as never };
  }

  /** Adds an entity. Its id is never used again. */
  spawn<K extends Exclude<Kind<G>, G["player"]>>(
    kind: K,
    at: Point,
    state?: Init<StateOf<G, K>>,
  ): Entity<G, K> {
    const mirror = this.#mirror;
    const entity = new Entity<Game, K>(mirror, mirror.nextEntity, kind);
    const { type } = entity.declared;
    if (!type.options.kind) throw new TypeError(`${kind} is not a kind that the rules can spawn`);
    const [x, y, data] = [whole(at.x), whole(at.y), type.encode((state ?? {}) as never)];
    mirror.do({ op: Op.SPAWN, entity: entity.id, other: type.options.kind, x, y, data }, () => {
      mirror.remove(entity);
      mirror.nextEntity = entity.id;
    });
    entity.declared.set(data);
    entity.size = type.options.radius ?? 0;
    entity.settle({ x, y });
    mirror.add(entity);
    mirror.nextEntity += 2;
    return entity as never;
  }

  /** Takes away an entity that `spawn` made, unless it has gone already. */
  remove({ id }: { readonly id: number }): void {
    const mirror = this.#mirror;
    const entity = mirror.entities.get(id);
    if (!entity) return;
    if ("slot" in entity) throw new TypeError("a player's entity goes only when they leave; use kick");
    entity.do({ op: Op.REMOVE }, () => mirror.add(entity));
    mirror.remove(entity);
    mirror.departed.set(id, entity);
  }

  /** Gives a body to every entity of a kind, now and later, but for those that have their own. Their `radius` shows it from the next tick. */
  setBody(kind: Kind<G>, { radius, fixed, sensor }: Body): void {
    const mirror = this.#mirror;
    mirror.ofKind(kind); // It throws for a name that game.proto lacks.
    const other = typeOf(mirror.definition.game.kinds[kind]).options.kind ?? 0;
    mirror.do({ op: Op.KIND_BODY, other, n: whole(radius), x: fixed ? 1 : 0, y: sensor ? 1 : 0 });
  }

  setDoor(name: string, open: boolean): void {
    const [mirror, before] = [this.#mirror, this.walls];
    const after = before.withDoor(name, open);
    mirror.do({ op: Op.DOOR, name, n: open ? 1 : 0 }, () => {
      mirror.walls = before;
    });
    mirror.walls = after;
  }

  /** Sends an event to everyone. */
  emit(...event: Emitted<G>): void {
    this.#mirror.do({ op: Op.EMIT_ALL, ...this.#mirror.encode(event as never) });
  }

  /** Sends one to the players who see a point. */
  emitAt({ x, y }: Point, ...event: Emitted<G>): void {
    this.#mirror.do({ op: Op.EMIT_AT, x: whole(x), y: whole(y), ...this.#mirror.encode(event as never) });
  }

  /** Has one of the rules' `timers` called later, with up to 1 KB of JSON. It is saved with the match. It gives an id for `cancel`. */
  after(seconds: number, timer: string, data?: unknown): number {
    const mirror = this.#mirror;
    const id = mirror.nextTimer;
    if (!Object.hasOwn(mirror.definition.rules.timers ?? {}, timer))
      throw new TypeError(`the rules have no timer called ${timer}`);
    // It is never early. The margin is for a product such as 0.28 * 25, which comes out just over 7.
    const n = whole(Math.ceil(seconds * this.tickRate - 1e-6));
    mirror.do({ op: Op.TIMER, other: id, n, name: timer, data: toJSON(data) }, () => {
      mirror.nextTimer = id;
    });
    return mirror.nextTimer++;
  }

  cancel(timer: number): void {
    this.#mirror.do({ op: Op.CANCEL, other: timer >>> 0 });
  }

  /** Starts a piece of the rules' `work`, once this hook has succeeded. */
  work(name: string, data?: unknown): void {
    if (!Object.hasOwn(this.#mirror.definition.rules.work ?? {}, name))
      throw new TypeError(`the rules have no work called ${name}`);
    this.#mirror.do({ op: Op.WORK, name, data: toJSON(data) });
  }

  /** Finishes the match. Entry n of the places is that of slot n + 1, and 1 is best. */
  end(result: Uint8Array | string = "", places?: readonly number[]): void {
    const mirror = this.#mirror;
    const data = typeof result === "string" ? new TextEncoder().encode(result) : result;
    mirror.do({ op: Op.END, data, name: places ? JSON.stringify(places) : "" }, () => {
      mirror.hasEnded = false;
    });
    mirror.hasEnded = true;
  }

  /** Adds to a Nakama wallet, exactly once. Like all that follow, it happens once the match's next save has committed. */
  pay(to: User, amounts: Wallet, note = ""): void {
    this.#post("pay", { user_id: idOf(to), amounts, note });
  }

  /** Takes from the wallet of a player whose character is here. The hook `charged` gets the answer. */
  charge(from: User, amounts: Wallet, note = ""): void {
    this.#post("charge", { user_id: idOf(from), amounts, note });
  }

  /** Replaces an object in Nakama's storage, exactly once. */
  write({ userId, ...key }: StorageKey & { readonly public?: boolean }, value: object): void {
    this.#post("write", { ...key, user_id: userId, value: JSON.stringify(value) });
  }

  /** Sends one of Nakama's notifications, at least once. */
  notify(to: User, subject: string, content: object = {}, code = 1): void {
    this.#post("notify", { user_id: idOf(to), subject, content: JSON.stringify(content), code });
  }

  /** Writes to one of Nakama's leaderboards, at least once. */
  score(leaderboard: string, user: User, score: number, subscore = 0): void {
    this.#post("score", { leaderboard, user_id: idOf(user), score, subscore });
  }

  /** Has `mailed` called once, for a user's character or for a zone. */
  mail(to: User | { readonly zone: string }, data: Uint8Array): void {
    const address = typeof to === "object" && "zone" in to ? { zone: to.zone } : { user_id: idOf(to) };
    this.#post("mail", { ...address, data: base64Encode(data) });
  }

  /** Holds back the reply to this command until a durable match has saved what it did. */
  saveFirst(): void {
    this.#post("save_first", null);
  }

  #post(name: string, body: unknown): void {
    this.#mirror.do({ op: Op.OUTBOX, name, data: toJSON(body) });
  }
}
