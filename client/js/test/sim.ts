import { create, type MessageInitShape } from "@bufbuild/protobuf";
import {
  type ClientMessage,
  type Event,
  type Link,
  Runner,
  type RunnerOptions,
  rng,
  wire,
} from "../src/index.js";
import { Chase } from "./chase.js";

const leadTurns = 8;
const lateTurns = 5;

/**
 * A runner, a model of the server's turn rules and a seeded link between them, in simulated time.
 * The runner holds slot 1, or a later odd one; slot 2 acts on every tenth turn.
 */
export class Sim implements Link {
  readonly welcome: wire.Welcome;
  readonly runner: Runner;
  readonly game = new Chase({ seed: 1 });
  /** The game as the server's turns make it, and its state after each. */
  readonly truth = new Chase({ seed: 1 });
  readonly states = [this.truth.save()];
  readonly turns: wire.Turn[] = [];
  readonly sent: ClientMessage[] = [];
  readonly events: Event[] = [];
  now = 0;
  online = true;
  frameMs = 16;
  /** How many inputs the server is to drop without a word, as in a flood. */
  inputsToDrop = 0;

  #up: { at: number; item: ClientMessage }[] = [];
  #down: { at: number; item: Event }[] = [];
  #delivered = 0;
  #nextTick = 0;
  #idle = false;
  #inputs: { turn: number; slot: number; ops: Uint8Array[] }[] = [];
  readonly #named = new Set<number>();
  readonly #random: rng.Stream;

  constructor(
    readonly link: { mode: string; roundTripMs: number; jitterMs?: number; seed?: number; tickRate?: number },
    options: RunnerOptions = {},
  ) {
    const lockstep = { mode: link.mode, lead_turns: leadTurns, late_turns: lateTurns, snapshot_turns: 20 };
    this.welcome = create(wire.WelcomeSchema, {
      slot: 1,
      label: JSON.stringify({ tick_rate: link.tickRate ?? 10, lockstep }),
    });
    this.#random = new rng.Stream(link.seed ?? 1, 0);
    this.runner = new Runner(this, () => this.game, options);
    this.tell({ type: "start", ...create(wire.StartSchema) });
  }

  poll(): Event | undefined {
    const event =
      (this.#down[0]?.at ?? Number.POSITIVE_INFINITY) <= this.now ? this.#down.shift()?.item : undefined;
    if (event?.type === "turn") this.#delivered = event.turn;
    return event;
  }

  send(message: ClientMessage): boolean {
    if (!this.online) return false;
    this.sent.push(message);
    this.#transmit(this.#up, message);
    return true;
  }

  tell(event: Event): void {
    if (this.online) this.#transmit(this.#down, event);
  }

  /** Loses whatever is on its way, in both directions. */
  disconnect(): void {
    this.online = false;
    this.#up = [];
    this.#down = [{ at: this.now, item: { type: "status", state: "reconnecting" } }];
  }

  /** The runner's seat lapses, though what it sent from there still goes out. */
  reseat(): void {
    this.welcome.slot += 2;
    this.#named.clear();
  }

  reconnect(): void {
    this.online = true;
    this.welcome.turn = this.turns.length;
    this.tell({ type: "status", state: "connected" });
    this.#resend(this.#delivered);
  }

  run(ms: number, onFrame = () => {}): void {
    for (const end = this.now + ms; this.now < end; this.now += 2) {
      while (this.#up[0] && this.#up[0].at <= this.now)
        for (const { item } of this.#up.splice(0, 1)) this.#receive(item);
      if (this.now >= this.#nextTick) this.#tick();
      if (this.now % this.frameMs !== 0) continue;
      this.events.push(...this.runner.update(this.now));
      onFrame();
    }
  }

  /** Like TCP's, a packet cannot overtake another. */
  #transmit<T>(line: { at: number; item: T }[], item: T): void {
    const at = this.now + this.link.roundTripMs / 2 + this.#random.between(0, this.link.jitterMs ?? 0);
    line.push({ at: Math.max(at, line.at(-1)?.at ?? 0), item });
  }

  #resend(after: number): void {
    for (const turn of this.turns.slice(after)) this.tell({ type: "turn", ...turn });
  }

  #receive(message: ClientMessage): void {
    if (message.type === "input") this.#input(message);
    if (message.type === "ping") {
      this.tell({ type: "pong", ...create(wire.PongSchema, { id: message.id, turn: this.turns.length }) });
    }
    if (message.type === "resync") {
      this.tell({ type: "snapshot", turn: 20, state: this.states[20] ?? new Uint8Array() });
      this.#resend(20);
    }
  }

  #input({ turn = 0, ops = [], exact, idle }: Extract<ClientMessage, { type: "input" }>): void {
    this.#idle = idle ?? false;
    if (this.inputsToDrop-- > 0 || this.#named.has(turn)) return;
    const next = this.turns.length + 1;
    const early = turn > next + leadTurns;
    if (early || next - turn > (this.link.mode === "strict" || exact ? 0 : lateTurns)) {
      this.refuse({ code: early ? "too_early" : "too_late", turn });
      return;
    }
    this.#named.add(turn);
    this.#inputs.push({ turn, slot: this.welcome.slot, ops });
  }

  refuse(fields: MessageInitShape<typeof wire.RefusalSchema>): void {
    this.tell({ type: "refusal", ...create(wire.RefusalSchema, fields), opCode: 1 });
  }

  #tick(): void {
    const number = this.turns.length + 1;
    if (this.link.mode === "strict" && !this.#idle && !this.#named.has(number)) return;
    this.#nextTick = Math.max(this.#nextTick, this.now - 2) + 1000 / (this.link.tickRate ?? 10);
    if (number % 10 === 0) this.#inputs.push({ turn: number, slot: 2, ops: [Uint8Array.of(number)] });
    const due = this.#inputs
      .filter(({ turn }) => turn <= number)
      .sort((a, b) => a.slot - b.slot || a.turn - b.turn);
    this.#inputs = this.#inputs.filter(({ turn }) => turn > number);
    const inputs = [...new Set(due.map(({ slot }) => slot))].map((slot) => ({
      slot,
      ops: due.flatMap((input) => (input.slot === slot ? input.ops : [])),
    }));
    const turn = create(wire.TurnSchema, {
      turn: number,
      inputs: inputs.filter(({ ops }) => ops.length > 0),
    });
    this.turns.push(turn);
    this.truth.step(turn);
    this.states.push(this.truth.save());
    this.tell({ type: "turn", ...turn });
  }
}
