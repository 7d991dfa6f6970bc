import { copyBytes, equalBytes } from "../wire/bytes.js";
import type { Drawn, LobbyPlayer, Refusal } from "../wire/douki_pb.js";
import { type ClientMessage, fromClient } from "../wire/messages.js";
import type { Event } from "./event.js";

/** Bounds the draws kept to send again; past it, a Draw goes out once only. */
const maxPendingDraws = 64;
/** How long after a message the server must still be heard from, for it to count as having arrived. */
const arrivalMs = 1000;

const nothing = new Uint8Array();

const inKeyOrder = <T>(map: Map<number, T>) => [...map].sort(([a], [b]) => a - b).map(([, value]) => value);

/** Holds the messages that a lost connection or a full queue must not swallow, and that are safe to repeat. */
export class Pending {
  #slot = 0;
  #started = false;
  /** This player, as the lobby last had them. */
  #shown: LobbyPlayer | undefined;
  #pick: Uint8Array | undefined;
  #ready = false;
  /** By op code: the Steer and the Follow that hold until the next. */
  readonly #held = new Map<number, ClientMessage>();
  #result: ClientMessage | undefined;
  readonly #draws = new Map<number, ClientMessage>();
  /** By op code. The rules may change a position or a state afterwards, so one is repeated only if it may have been lost. */
  readonly #recent = new Map<number, { message: ClientMessage; sentAt: number }>();

  /** Says whether the next connection will get the message, or has no use for it. */
  keep(message: ClientMessage): boolean {
    switch (message.type) {
      case "pick":
        this.#pick = copyBytes(message.data ?? nothing);
        return true;
      case "ready":
        this.#ready = true;
        return true;
      case "steer":
      case "follow":
        this.#held.set(fromClient[message.type].op, { ...message });
        return true;
      case "result":
        this.#result ??= { type: "result", data: copyBytes(message.data ?? nothing) };
        return true;
      case "draw":
        if (this.#draws.size >= maxPendingDraws) return false;
        this.#draws.set(message.id ?? 0, { ...message });
        return true;
      default:
        return false;
    }
  }

  /** Notes a Move or a SetState that a connection has taken, and may yet lose. */
  sent(message: ClientMessage): void {
    if (message.type !== "move" && message.type !== "setState") return;
    const copy =
      message.type === "move" ? { ...message } : { ...message, state: copyBytes(message.state ?? nothing) };
    this.#recent.set(fromClient[message.type].op, { message: copy, sentAt: performance.now() });
  }

  /** Forgets what an event has settled. */
  observe(event: Event): void {
    if (event.type === "welcome" || event.type === "correction") this.#recent.delete(fromClient.move.op);
    if (event.type === "welcome") this.#slot = event.slot;
    else if (event.type === "lobby")
      this.#shown = event.players.find(({ slot }) => slot === this.#slot) ?? this.#shown;
    else if (event.type === "travel") this.#clear();
    else if (event.type === "start") this.#started = true;
    else if (event.type === "drawn") this.#answered([event]);
    else if (event.type === "turn") this.#answered(event.draws);
    else if (event.type === "refusal") this.#refused(event);
    else if (event.type === "world") {
      for (const [op, { sentAt }] of this.#recent)
        if (performance.now() - sentAt >= arrivalMs) this.#recent.delete(op);
    }
  }

  /** What to send again every second, since Nakama drops messages in silence when a match's queue is full. */
  unconfirmed(): ClientMessage[] {
    const all: ClientMessage[] = [];
    if (!this.#started && this.#pick && !equalBytes(this.#pick, this.#shown?.pick ?? nothing)) {
      all.push({ type: "pick", data: this.#pick });
    }
    if (!this.#started && this.#ready && !this.#shown?.ready) all.push({ type: "ready" });
    return this.#result ? [...all, this.#result] : all;
  }

  /** What to send on a new connection. */
  reconnected(): ClientMessage[] {
    this.#shown = undefined;
    const recent = inKeyOrder(this.#recent).map(({ message }) => message);
    return [...recent, ...inKeyOrder(this.#held), ...inKeyOrder(this.#draws), ...this.unconfirmed()];
  }

  #clear(): void {
    this.#started = this.#ready = false;
    this.#pick = this.#result = undefined;
    for (const messages of [this.#held, this.#draws, this.#recent]) messages.clear();
  }

  #answered(draws: Drawn[]): void {
    for (const { slot, id } of draws) if (slot === this.#slot) this.#draws.delete(id);
  }

  /**
   * Drops what the game was told had failed, so that it cannot take effect by surprise.
   * The rate limit is no such failure for a player's last word.
   */
  #refused({ opCode: op, code }: Refusal): void {
    if (op === fromClient.draw.op) this.#draws.clear(); // A refusal does not say which.
    if (code === "rate_limited") return;
    this.#recent.delete(op);
    this.#held.delete(op);
    if (op === fromClient.pick.op) this.#pick = undefined;
    else if (op === fromClient.ready.op) this.#ready = false;
    else if (op === fromClient.result.op) this.#result = undefined;
  }
}
