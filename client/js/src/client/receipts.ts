import { copyBytes } from "../wire/bytes.js";
import { type ClientMessage, fromClient } from "../wire/messages.js";
import type { EventOf } from "./event.js";
import { keepAliveId } from "./stream.js";

/** More than the server takes in the time that a dead link can go unnoticed. */
const maxUnprovenEvents = 1024;

const nothing = new Uint8Array();

interface Unproven<M> {
  readonly message: M;
  /** Those that went before it. */
  pings: number;
  /** It lasts until the next check. A message that keeps being superseded needs no proof. */
  isNew?: boolean;
}

/**
 * Holds the messages that get no answer, until the answer to a later ping proves that they arrived.
 * Nothing else does: what the game reads may have been sent long before.
 */
export class Receipts {
  /** By op code. The rules may change a position or a state afterwards, so one is repeated only if it may have been lost. */
  readonly latest = new Map<number, Unproven<ClientMessage>>();
  #events: Unproven<EventOf<"lost">["message"]>[] = [];
  /** What Welcome's `eventsHeard` will be if none is lost. */
  #eventCount = 0;
  // These count the client's own, on this connection.
  #pings = 0;
  #pongs = 0;

  /** Notes a message that a connection has taken, and may yet lose. */
  sent(message: ClientMessage): void {
    const pings = this.#pings;
    if (message.type === "move" || message.type === "setState") {
      const copy =
        message.type === "move" ? { ...message } : { ...message, state: copyBytes(message.state ?? nothing) };
      if (copy.type === "move") delete copy.epoch; // It counts afresh on each connection.
      this.latest.set(fromClient[message.type].op, { message: copy, pings, isNew: true });
    } else if (
      message.type === "event" ||
      message.type === "hit" ||
      (message.type === "command" && message.seq === undefined)
    ) {
      this.#eventCount++;
      this.#events.push({ message: { ...message, data: copyBytes(message.data ?? nothing) }, pings });
      if (this.#events.length > maxUnprovenEvents) this.#events.shift();
    }
  }

  /** Is called at each check, and gives a ping if one is wanted anyway or something waits for proof. */
  ping(wanted: boolean): ClientMessage | undefined {
    const latest = [...this.latest.values()];
    const isDue = wanted || this.#events.length > 0 || latest.some(({ isNew }) => !isNew);
    for (const last of latest) last.isNew = false;
    if (!isDue) return undefined;
    this.#pings++;
    return { type: "ping", id: keepAliveId };
  }

  pong(): void {
    this.#pongs++;
    this.#events = this.#events.filter(({ pings }) => pings >= this.#pongs);
    for (const [op, { pings }] of this.latest) if (pings < this.#pongs) this.latest.delete(op);
  }

  /** Ends a connection, and gives the events that are not among those that the server has heard. */
  restart(heard = 0): EventOf<"lost">[] {
    const arrived = Math.max(this.#events.length - Math.max(this.#eventCount - heard, 0), 0);
    const lost = this.#events.splice(0).slice(arrived);
    [this.#pings, this.#pongs, this.#eventCount] = [0, 0, heard];
    for (const last of this.latest.values()) last.pings = 0;
    return lost.map(({ message }) => ({ type: "lost", message }));
  }
}
