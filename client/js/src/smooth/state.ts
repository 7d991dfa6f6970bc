import type { Type } from "../declared/type.js";

/** The bytes of a declared state, and their message once somebody has asked for it. */
export class State {
  #decoded?: { type: object; value: object };

  constructor(readonly bytes: Uint8Array = new Uint8Array()) {}

  /** Bytes that are not such a message, as from a server with another game.proto, give an empty one. */
  as<T extends object>(type: Type<T>): T {
    if (this.#decoded?.type !== type) {
      try {
        this.#decoded = { type, value: type.decode(this.bytes) };
      } catch {
        this.#decoded = { type, value: type.create() };
      }
    }
    return this.#decoded.value as T;
  }
}
