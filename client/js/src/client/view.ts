import { create, merge } from "@bufbuild/protobuf";
import { copyBytes, equalBytes } from "../wire/bytes.js";
import {
  ChangedSchema,
  CorrectionSchema,
  type Entity,
  MovedSchema,
  type World,
  WorldSchema,
} from "../wire/douki_pb.js";
import { Unpacker } from "../wire/unpacker.js";
import type { Event } from "./event.js";

/** Bounds a view; an update that passes it is malformed. */
const maxViewEntities = 1 << 18;

type Entities = Map<number, Entity>;

/** What the player sees of the world. */
export class View {
  #entities: Entities = new Map();
  #unpacker = new Unpacker();
  /** Those of a tick that has more to come. */
  #parts: World | undefined;
  #stale = false;
  #tick = 0;
  /** What the server says only when it changes. */
  #standing: World | undefined;
  readonly #doors = new Map<number, boolean>();
  /** That of this connection's last Correction. */
  epoch = 0;

  /** Whether the next update is a connection's first. */
  get stale(): boolean {
    return this.#stale;
  }

  /** The next update starts from nothing. */
  restart(own: number): void {
    this.#unpacker = new Unpacker(own);
    this.#parts = undefined;
    this.#stale = true;
    this.epoch = 0;
  }

  /**
   * Applies an update, and gives it as the game should see it. A new connection's first lists everything
   * in sight, which becomes the difference from what the game last saw. It gives nothing until the last part of a tick.
   */
  apply(part: World): World | undefined {
    this.#unpacker.unpack(part);
    const update = this.#parts ?? part;
    if (update !== part) merge(WorldSchema, Object.assign(update, { more: false }), part);
    const { entered, moved, left, changed } = update;
    if (entered.length + moved.length + left.length + changed.length > 4 * maxViewEntities) throw crowded();
    this.#parts = update.more ? update : undefined;
    if (update.more) return undefined;
    this.#tick = update.tick;
    this.#note(update);
    const after: Entities = this.#stale ? new Map() : this.#entities;
    applyUpdate(after, update);
    if (this.#stale && this.#entities.size > 0) Object.assign(update, changesBetween(this.#entities, after));
    this.#entities = after;
    this.#stale = false;
    return update;
  }

  /** Gives the update in which everything leaves. */
  clear(): World {
    const left = inOrder(this.#entities).map(({ id }) => id);
    this.#entities.clear();
    this.#standing = undefined;
    return create(WorldSchema, { tick: this.#tick + 1, left });
  }

  list(): Entity[] {
    return inOrder(this.#entities).map(copy);
  }

  /** Gives the events that bring a new `WorldView` up to date: none before the first update. */
  recap(): Event[] {
    if (!this.#standing) return [];
    const whole = { ...this.#standing, tick: this.#tick, entered: this.list() };
    const doors = (open: boolean) => [...this.#doors.keys()].filter((door) => this.#doors.get(door) === open);
    return [
      { type: "correction", ...create(CorrectionSchema, { epoch: this.epoch }) },
      { type: "world", ...whole, opened: doors(true), closed: doors(false) },
    ];
  }

  #note({ seq, speed, radius, matchState, opened, closed }: World): void {
    if (this.#stale || !this.#standing) {
      this.#standing = create(WorldSchema);
      this.#doors.clear();
    }
    this.#standing.seq = seq;
    if (speed !== undefined) this.#standing.speed = speed;
    if (radius !== undefined) this.#standing.radius = radius;
    if (matchState) this.#standing.matchState = matchState;
    for (const door of closed) this.#doors.set(door, false);
    for (const door of opened) this.#doors.set(door, true);
  }
}

const crowded = () => new Error(`over ${maxViewEntities} entities in view`);
const copy = (entity: Entity): Entity => ({ ...entity, state: copyBytes(entity.state) });
const inOrder = (entities: Entities) => [...entities.values()].sort((a, b) => a.id - b.id);

function applyUpdate(entities: Entities, { left, entered, moved, changed }: World): void {
  if (entities.size + entered.length > maxViewEntities) throw crowded();
  for (const id of left) entities.delete(id);
  for (const entity of entered) entities.set(entity.id, copy(entity));
  for (const { id, x, y, z, yaw } of moved) Object.assign(entities.get(id) ?? {}, { x, y, z, yaw });
  for (const { id, state } of changed) Object.assign(entities.get(id) ?? {}, { state: copyBytes(state) });
}

/** Marks each move as a jump, since nothing says which way the entity went meanwhile. */
function changesBetween(before: Entities, after: Entities) {
  const twin = ({ id, kind, slot }: Entity, among: Entities) => {
    const other = among.get(id);
    return other?.kind === kind && other.slot === slot ? other : undefined;
  };
  const left = inOrder(before).flatMap((old) => (twin(old, after) ? [] : [old.id]));
  const changes: Pick<World, "left" | "entered" | "moved" | "changed"> = {
    left,
    entered: [],
    moved: [],
    changed: [],
  };
  for (const entity of inOrder(after).map(copy)) {
    const { id, x, y, z, yaw, state } = entity;
    const old = twin(entity, before);
    if (!old) changes.entered.push(entity);
    if (old && (old.x !== x || old.y !== y || old.z !== z || old.yaw !== yaw))
      changes.moved.push(create(MovedSchema, { id, x, y, z, yaw }));
    if (old && !equalBytes(old.state, state)) changes.changed.push(create(ChangedSchema, { id, state }));
  }
  return { ...changes, jumped: changes.moved.map(({ id }) => id) };
}
