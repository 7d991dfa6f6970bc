import { create, type MessageInitShape } from "@bufbuild/protobuf";
import type { Event } from "../client/event.js";
import { wholeNumber } from "../client/options.js";
import { commitment, drawn } from "../rng/drawn.js";
import { copyBytes } from "../wire/bytes.js";
import * as wire from "../wire/douki_pb.js";
import type { ClientMessage } from "../wire/messages.js";
import type { Link } from "./link.js";

const maxTickRate = 60;
/** The most that one frame moves a local match on, so that a suspended game finds it paused. */
const maxFrameMs = 250;

/** Describes a match with no server. */
export interface LocalOptions {
  /** Turns a second, up to 60; 10 by default. */
  tickRate?: number;
  seed?: number;
  /** They become Start's, with slots from 1 in this order. The first is the runner's. By default that one plays alone. */
  players?: readonly Omit<MessageInitShape<typeof wire.PlayerSchema>, "$typeName" | "$unknown">[];
  /** Gives the other slots' inputs for a turn: a bot's, or those of a second pad. */
  others?: (turn: number) => readonly { slot: number; ops: Uint8Array[] }[];
}

/**
 * A lockstep match with no server, for practice, tutorials and tests. Give it to a `Runner` in place of a `Match`.
 * Its turns follow the time that the runner is given, and the player's result ends it.
 */
export class Local implements Link {
  readonly welcome: wire.Welcome;
  readonly #others: LocalOptions["others"];
  readonly #intervalMs: number;
  readonly #secret = crypto.getRandomValues(new Uint8Array(32));
  readonly #events: Event[];
  #next = create(wire.TurnSchema, { turn: 1 });
  #inputs: { turn: number; ops: Uint8Array[]; exact?: boolean }[] = [];
  #pings: number[] = [];
  #draws = 0;
  #over = false;
  #now: number | undefined;
  #waitedMs = 0;

  constructor({ tickRate = 10, seed = 0, players = [], others }: LocalOptions = {}) {
    const rate = Math.min(wholeNumber("tickRate", tickRate, 1), maxTickRate);
    const label = JSON.stringify({
      tick_rate: rate,
      lockstep: { mode: "optimistic", lead_turns: 8, late_turns: 5 },
    });
    this.welcome = create(wire.WelcomeSchema, { key: "local", slot: 1, label });
    this.#others = others;
    this.#intervalMs = 1000 / rate;
    const seated = (players.length > 0 ? players : [{}]).map((player, i) => ({ ...player, slot: i + 1 }));
    const start = create(wire.StartSchema, { seed, commitment: commitment(this.#secret), players: seated });
    this.#events = [
      { type: "welcome", ...this.welcome },
      { type: "start", ...start },
    ];
  }

  poll(): Event | undefined {
    return this.#events.shift();
  }

  /** Takes an input, a draw, a ping or a result. It ignores other messages, which need other players to mean anything. */
  send(message: ClientMessage): boolean {
    if (this.#over) return false;
    if (message.type === "input") {
      this.#inputs.push({
        turn: message.turn ?? 0,
        ops: (message.ops ?? []).map(copyBytes),
        exact: message.exact,
      });
    } else if (message.type === "ping") this.#pings.push(message.id ?? 0);
    else if (message.type === "draw") {
      const { id, bound = 0 } = message;
      const value = drawn(this.#secret, this.#draws + 1, bound);
      this.#next.draws.push(create(wire.DrawnSchema, { index: ++this.#draws, slot: 1, id, bound, value }));
    } else if (message.type === "result") {
      this.#over = true;
      const end = create(wire.EndSchema, { reason: "finished", result: message.data, secret: this.#secret });
      this.#events.push({ type: "end", ...end }, { type: "status", state: "closed" });
    }
    return true;
  }

  /** The runner lends its clock through this. */
  advance(now: number): void {
    const elapsed = Math.max(now - (this.#now ?? now), 0);
    this.#now = now;
    if (this.#over) return;
    this.#waitedMs += Math.min(elapsed, maxFrameMs);
    for (; this.#waitedMs >= this.#intervalMs; this.#waitedMs -= this.#intervalMs) this.#seal();
    for (const id of this.#pings.splice(0)) {
      const pong = create(wire.PongSchema, { id, turn: this.#next.turn - 1, heldMs: Math.ceil(elapsed) });
      this.#events.push({ type: "pong", ...pong });
    }
  }

  #seal(): void {
    const turn = this.#next;
    const due = this.#inputs.filter(
      (input) => input.turn === turn.turn || (input.turn < turn.turn && !input.exact),
    );
    this.#inputs = this.#inputs.filter((input) => input.turn > turn.turn);
    turn.inputs = [{ slot: 1, ops: due.flatMap(({ ops }) => ops) }, ...(this.#others?.(turn.turn) ?? [])]
      .filter(({ ops }) => ops.length > 0)
      .sort((a, b) => a.slot - b.slot)
      .map((input) => create(wire.SlotInputSchema, input));
    this.#events.push({ type: "turn", ...turn });
    this.#next = create(wire.TurnSchema, { turn: turn.turn + 1 });
  }
}
