import { create } from "@bufbuild/protobuf";
import { applyDelta, overlay } from "../declared/delta.js";
import { ChangedSchema, type World } from "./douki_pb.js";

/** The last declared states that a client was sent, to which the next deltas apply. */
export class States {
  readonly #public = new Map<number, Uint8Array>();
  #private: Uint8Array = new Uint8Array();
  #match: Uint8Array = new Uint8Array();

  /** `own` is the entity that Welcome named. */
  constructor(private readonly own: number) {}

  /** Puts a whole state in the place of each delta. */
  resolve(world: World): void {
    const { matchState, privateState, changed } = world;
    if (matchState) world.matchState = this.#match = applyDelta(this.#match, matchState);
    if (privateState) world.privateState = this.#private = applyDelta(this.#private, privateState);
    for (const id of world.left) this.#public.delete(id);
    if (privateState && this.#public.has(this.own) && !changed.some(({ id }) => id === this.own))
      changed.push(create(ChangedSchema, { id: this.own }));
    for (const entity of world.entered) entity.state = this.#keep(entity.id, entity.state);
    for (const entity of changed) {
      const old = this.#public.get(entity.id);
      if (!old) throw new Error(`entity ${entity.id} has changed, and is not in view`);
      entity.state = this.#keep(entity.id, applyDelta(old, entity.state));
    }
  }

  /** Keeps an entity's public state, and gives the one that this viewer sees. */
  #keep(id: number, state: Uint8Array): Uint8Array {
    this.#public.set(id, state);
    return id === this.own ? overlay(state, this.#private) : state;
  }
}
