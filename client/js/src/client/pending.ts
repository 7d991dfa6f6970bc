import { copyBytes, equalBytes } from "../wire/bytes.js";
import type { Drawn, LobbyPlayer, Refusal } from "../wire/douki_pb.js";
import { type ClientMessage, fromClient } from "../wire/messages.js";
import type { Event } from "./event.js";
import { Receipts } from "./receipts.js";
import { keepAliveId } from "./stream.js";

/** Bounds the draws kept to send again; past it, a Draw goes out once only. */
const maxPendingDraws = 64;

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
  #paused = false;
  readonly receipts = new Receipts();

  /** Says whether the next connection will get the message, or has no use for it. */
  keep(message: ClientMessage): boolean {
    switch (message.type) {
      case "pick":
        this.#pick = copyBytes(message.data ?? nothing);
        return true;
      case "ready":
        this.#ready = true;
        return true;
      case "pause":
        this.#paused = message.paused ?? false;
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

  /** Forgets what an event has settled, and says whether it is the game's to see. */
  observe(event: Event): boolean {
    if (event.type === "welcome" || event.type === "correction")
      this.receipts.latest.delete(fromClient.move.op);
    if (event.type === "welcome") this.#slot = event.slot;
    else if (event.type === "lobby")
      this.#shown = event.players.find(({ slot }) => slot === this.#slot) ?? this.#shown;
    else if (event.type === "travel") this.#clear();
    else if (event.type === "start") this.#started = true;
    else if (event.type === "drawn") this.#answered([event]);
    else if (event.type === "turn") this.#answered(event.draws);
    else if (event.type === "refusal") this.#refused(event);
    else if (event.type === "pong" && event.id === keepAliveId) {
      this.receipts.pong();
      return false;
    }
    return true;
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
    const recent = inKeyOrder(this.receipts.latest).map(({ message }) => message);
    const pause: ClientMessage[] = this.#paused ? [{ type: "pause", paused: true }] : [];
    return [
      ...pause,
      ...recent,
      ...inKeyOrder(this.#held),
      ...inKeyOrder(this.#draws),
      ...this.unconfirmed(),
    ];
  }

  #clear(): void {
    this.#started = this.#ready = false;
    this.#pick = this.#result = undefined;
    for (const messages of [this.#held, this.#draws, this.receipts.latest]) messages.clear();
    this.receipts.restart();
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
    this.receipts.latest.delete(op);
    this.#held.delete(op);
    if (op === fromClient.pick.op) this.#pick = undefined;
    else if (op === fromClient.ready.op) this.#ready = false;
    else if (op === fromClient.result.op) this.#result = undefined;
  }
}
