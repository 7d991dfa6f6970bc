import type { Drawn } from "../wire/douki_pb.js";
import { type ClientMessage, fromClient } from "../wire/messages.js";
import type { Event } from "./event.js";

/** Bounds the draws kept to send again; past it, a Draw goes out once only. */
const maxPendingDraws = 64;

/** Holds the messages that a lost connection must not swallow and that are safe to repeat. */
export class Pending {
  #slot = 0;
  #started = false;
  #ready: ClientMessage | undefined;
  #steer: ClientMessage | undefined;
  #result: ClientMessage | undefined;
  readonly #draws = new Map<number, ClientMessage>();

  /** Says whether the next connection will get the message, or has no use for it. */
  keep(message: ClientMessage): boolean {
    switch (message.type) {
      case "ready":
        this.#ready = { ...message };
        return true;
      case "steer":
        this.#steer = { ...message };
        return true;
      case "result":
        this.#result ??= { type: "result", data: new Uint8Array(message.data ?? []) };
        return true;
      case "draw":
        if (this.#draws.size >= maxPendingDraws) return false;
        this.#draws.set(message.id ?? 0, { ...message });
        return true;
      default:
        return false;
    }
  }

  /** Forgets what an event has settled. */
  observe(event: Event): void {
    if (event.type === "welcome") this.#slot = event.slot;
    else if (event.type === "start") this.#started = true;
    else if (event.type === "drawn") this.#answered([event]);
    else if (event.type === "turn") this.#answered(event.draws);
    else if (event.type === "refusal") this.#refused(event.opCode);
  }

  messages(): ClientMessage[] {
    const all = [this.#started ? undefined : this.#ready, this.#steer, ...this.#draws.values(), this.#result];
    return all.filter((message) => message !== undefined);
  }

  #answered(draws: Drawn[]): void {
    for (const { slot, id } of draws) if (slot === this.#slot) this.#draws.delete(id);
  }

  /** Drops what the game was told had failed, so that it cannot take effect by surprise. */
  #refused(op: number): void {
    if (op === fromClient.result.op) this.#result = undefined;
    else if (op === fromClient.steer.op) this.#steer = undefined;
    else if (op === fromClient.draw.op) this.#draws.clear(); // A refusal does not say which.
  }
}
