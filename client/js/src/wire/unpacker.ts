import { create } from "@bufbuild/protobuf";
import { ChangedSchema, EntitySchema, type Moved, MovedSchema, type World } from "./douki_pb.js";
import { PackedReader } from "./packed-reader.js";
import { States } from "./states.js";

// The first number of a record, as docs/protocol.md gives them. Any other is a handle that moved.
const recordLeft = 0;
const recordEntered = 1;
const recordCrossed = 2;
const recordChanged = 3;
const firstHandle = 4;

interface Tracked {
  readonly handle: number;
  readonly id: number;
  x: number;
  y: number;
  z: number;
  yaw: number;
}

/** Remembers what one client needs to read packed World messages. Each Welcome needs a new one. */
export class Unpacker {
  readonly #byHandle = new Map<number, Tracked>();
  // What a message does to the handles takes effect only after its last record.
  #freed: number[] = [];
  #given: Tracked[] = [];
  /** It has a pair for each position of the message. There is none in a flat world. */
  #poses?: PackedReader;
  /** Unset unless the server sends deltas. */
  #states?: States;

  /** `own` is the entity that Welcome named. */
  constructor(private readonly own = 0) {}

  /**
   * Turns `packed` into the plain lists, and deltas into whole states.
   * After it has thrown, only joining again restores the view.
   */
  unpack(world: World): void {
    if (world.deltas) [this.#states, world.deltas] = [new States(this.own), false];
    this.#unpackRecords(world);
    this.#states?.resolve(world);
  }

  #unpackRecords(world: World): void {
    if (world.packed === undefined) return;
    this.#freed = [];
    this.#given = [];
    this.#poses = world.packedPoses?.length ? new PackedReader(world.packedPoses) : undefined;
    for (const reader = new PackedReader(world.packed); !reader.done; ) this.#readRecord(reader, world);
    if (this.#poses && !this.#poses.done) throw new Error("its poses do not fit its records");
    if (this.#poses) world.packedPoses = new Uint8Array();
    this.#reassign();
    delete world.packed;
  }

  #readRecord(reader: PackedReader, world: World): void {
    const first = reader.number();
    switch (first) {
      case recordLeft: {
        const { handle, id } = this.#find(reader.number());
        this.#freed.push(handle);
        world.left.push(id);
        break;
      }
      case recordEntered: {
        const handle = reader.number();
        const identity = { id: reader.number(), kind: reader.number(), slot: reader.number() };
        const { x, y, z, yaw } = this.#step({ handle, id: identity.id, x: 0, y: 0, z: 0, yaw: 0 }, reader);
        const place = { x, y, z, yaw };
        this.#given.push({ handle, id: identity.id, ...place });
        world.entered.push(create(EntitySchema, { ...identity, ...place, state: reader.bytes() }));
        break;
      }
      case recordCrossed: {
        const entity = this.#find(reader.number());
        const handle = reader.number();
        world.moved.push(this.#step(entity, reader));
        this.#freed.push(entity.handle);
        this.#given.push({ ...entity, handle });
        break;
      }
      case recordChanged:
        world.changed.push(
          create(ChangedSchema, { id: this.#find(reader.number()).id, state: reader.bytes() }),
        );
        break;
      default:
        world.moved.push(this.#step(this.#find(first), reader));
    }
  }

  /** A step wraps around, which lets 32 bits hold a jump across the whole plane. */
  #step(entity: Tracked, reader: PackedReader): Moved {
    const [by, turn] = [reader.pair(), this.#poses?.pair() ?? { x: 0, y: 0 }];
    entity.x = (entity.x + by.x) | 0;
    entity.y = (entity.y + by.y) | 0;
    entity.z = (entity.z + turn.x) | 0;
    entity.yaw = (entity.yaw + turn.y) & 0xffff;
    return create(MovedSchema, { id: entity.id, x: entity.x, y: entity.y, z: entity.z, yaw: entity.yaw });
  }

  #find(handle: number): Tracked {
    const entity = this.#byHandle.get(handle);
    if (!entity) throw new Error(`no entity in view has handle ${handle}`);
    return entity;
  }

  #reassign(): void {
    for (const handle of this.#freed) {
      if (!this.#byHandle.delete(handle)) throw new Error(`handle ${handle} is given up twice`);
    }
    for (const entity of this.#given) {
      if (entity.handle < firstHandle || this.#byHandle.has(entity.handle)) {
        throw new Error(`handle ${entity.handle} is not free for entity ${entity.id}`);
      }
      this.#byHandle.set(entity.handle, entity);
    }
  }
}
