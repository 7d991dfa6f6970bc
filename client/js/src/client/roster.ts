import { create } from "@bufbuild/protobuf";
import { type Player, RosterSchema, type Roster as RosterUpdate } from "../wire/douki_pb.js";

/** Far more than a match can seat. Past it, a slot is not remembered. */
const maxSlots = 1 << 18;

/** Follows who holds each slot, so that the whole list after a reconnect can be given as changes. */
export class Roster {
  readonly #slots = new Set<number>();
  #stale = false;

  /** The next update lists everyone. */
  restart(): void {
    this.#stale = true;
  }

  /** Gives what the game has not heard yet, if anything. */
  apply(update: RosterUpdate): RosterUpdate | undefined {
    const news = this.#stale ? this.#changesTo(update.joined) : update;
    const isNews = !this.#stale || news.joined.length + news.left.length > 0;
    this.#stale = false;
    for (const slot of news.left) this.#slots.delete(slot);
    for (const { slot } of news.joined) if (this.#slots.size < maxSlots) this.#slots.add(slot);
    return isNews ? news : undefined;
  }

  /** Compares slots alone, since a running match never gives one to another user. */
  #changesTo(everyone: Player[]): RosterUpdate {
    const present = new Set(everyone.map(({ slot }) => slot));
    return create(RosterSchema, {
      joined: everyone.filter(({ slot }) => !this.#slots.has(slot)),
      left: [...this.#slots].filter((slot) => !present.has(slot)).sort((a, b) => a - b),
    });
  }
}
