// Plays the files that every client must agree with. docs/clients.md has their format.
import { readdirSync, readFileSync } from "node:fs";
import { create, type DescMessage, fromBinary, toBinary } from "@bufbuild/protobuf";
import { describe, expect, test } from "vitest";
import { Departure, Shutdown } from "../src/client/errors.js";
import { Pending } from "../src/client/pending.js";
import { Stream } from "../src/client/stream.js";
import {
  type ClientMessage,
  DoukiError,
  type Event,
  type Link,
  Runner,
  type RunnerOptions,
  type smooth,
  WorldView,
  wire,
} from "../src/index.js";
import { fromClient, fromServer, pack } from "../src/wire/messages.js";

const toHex = (data?: Uint8Array) => Buffer.from(data ?? []).toString("hex") || "-";
const fromHex = (word = "-") => Uint8Array.from(Buffer.from(word === "-" ? "" : word, "hex"));

const thrown = new Error("the game's own bug");

/** The transcripts' game. */
class Tally implements smooth.Game {
  total = 0;
  drift = 0;
  step({ inputs }: wire.Turn) {
    this.total = (this.total + 1 + this.drift) >>> 0;
    for (const { slot, ops } of inputs) {
      for (const op of ops) for (const byte of op) this.total = (this.total * 31 + slot + byte) >>> 0;
    }
  }
  save() {
    return fromHex(this.total.toString(16).padStart(8, "0"));
  }
  load(state: Uint8Array) {
    this.total = Buffer.from(state).readUInt32BE();
  }
}

function outcomeOf(event: Event): string {
  switch (event.type) {
    case "snapshot":
      return `snapshot ${event.turn} ${toHex(event.state)}`;
    case "fault":
    case "stateWanted":
    case "undone":
      return event.type;
    case "lost": {
      const { op, data } = pack("protobuf", event.message);
      return `lost ${op} ${toHex(data)}`;
    }
    case "status":
      return `status ${event.state}`;
    case "repair":
      return `repair ${event.outcome} ${event.desync.turn} ${toHex(event.before)} ${toHex(event.after)}`;
    case "dropped":
      return `dropped ${event.error.code} ${event.ops.map(toHex).join(" ")}`;
    default: {
      const schema: DescMessage = event.type === "turn" ? wire.TurnSchema : fromServer[event.type].schema;
      return `event ${schema.name} ${toHex(toBinary(schema, event))}`;
    }
  }
}

/** One case's client: a stream, and perhaps a runner that takes its events. */
class Actor implements Link {
  welcome = create(wire.WelcomeSchema);
  readonly #stream: Stream = new Stream("protobuf", 1, {
    emit: (event) => this.#emit(event),
    ack: () => this.send({ type: "ack", turn: this.#stream.nextTurn - 1 }),
  });
  readonly #pending = new Pending();
  readonly #game = new Tally();
  readonly #inbox: Event[] = [];
  readonly #events: string[] = [];
  readonly #sent: string[] = [];
  readonly #rest: string[] = [];
  #runner: Runner | undefined;
  #held: Uint8Array | undefined;
  #offline = false;
  #throws = false;
  #view: WorldView | undefined;

  recap() {
    return this.#stream.view.recap();
  }

  poll() {
    return this.#inbox.shift();
  }

  send(message: ClientMessage): boolean {
    const { op, data } = pack("protobuf", message);
    if (!this.#offline) this.#sent.push(`sent ${op} ${toHex(data)}`);
    return !this.#offline;
  }

  /** Takes a step, and gives its outcomes. */
  take([verb = "", ...words]: string[]): string[] {
    const [first, second] = words;
    const steps: Record<string, () => void> = {
      from: () => {
        this.#stream.nextTurn = Number(first);
      },
      connect: () => this.#connect(fromBinary(wire.WelcomeSchema, fromHex(first))),
      disconnect: () => {
        this.#offline = true;
        this.#emit({ type: "status", state: "reconnecting" });
      },
      receive: () => this.#receive(Number(first), fromHex(second)),
      send: () => this.#gameSends(Number(first), fromHex(second)),
      second: () => {
        const ping = this.#pending.receipts.ping(false);
        if (ping) this.send(ping);
        for (const message of this.#pending.unconfirmed()) this.send(message);
      },
      view: () => {
        for (const entity of this.#stream.view.list())
          this.#rest.push(`entity ${toHex(toBinary(wire.EntitySchema, entity))}`);
      },
      runner: () => this.#startRunner(words),
      update: () => this.#update(Number(first)),
      queue: () => this.#queue(fromHex(first)),
      hold: () => {
        this.#held = first === "-" ? undefined : fromHex(first);
      },
      rollback: () => this.#runner?.setRollback(Number(first)),
      throw: () => {
        this.#throws = true;
      },
      worldview: () => {
        this.#view = new WorldView(this);
        this.#view.onAnyEnter(({ id }) => this.#events.push(`entered ${id}`));
        this.#view.onAnyLeave(({ id }) => this.#events.push(`left ${id}`));
      },
      frame: () => {
        this.#view?.update(Number(first));
        for (const { id, x, y } of this.#view?.entities ?? []) {
          const { z = 0, yaw = 0 } = this.#view?.pose(id) ?? {};
          this.#rest.push(`drawn ${[id, x, y, z, yaw].map(Math.round).join(" ")}`);
        }
      },
      steer: () => this.#view?.steer(Number(first), Number(second)),
      step: () => this.#view?.step(Number(first), Number(second)),
      face: () => this.#view?.face(Number(first)),
      height: () => this.#view?.setHeight(Number(first)),
      corrupt: () => {
        this.#game.drift = Number(first);
      },
    };
    const step = steps[verb];
    if (!step) throw new Error(`"${verb}" is not a step`);
    step();
    return [this.#events, this.#sent, this.#rest].flatMap((outcomes) => outcomes.splice(0));
  }

  #emit(event: Event) {
    if (!this.#pending.observe(event)) return;
    if (this.#runner || this.#view) this.#inbox.push(event);
    else this.#events.push(outcomeOf(event));
  }

  #connect(welcome: wire.Welcome) {
    const wasOffline = this.#offline;
    [this.welcome, this.#offline] = [welcome, false];
    this.#stream.welcomed(welcome);
    for (const lost of this.#pending.receipts.restart(welcome.eventsHeard)) this.#emit(lost);
    for (const message of this.#pending.reconnected()) this.send(message);
    if (wasOffline) this.#emit({ type: "status", state: "connected" });
  }

  #receive(op: number, data: Uint8Array) {
    try {
      this.#stream.receive({ op, data });
      if (this.#stream.over) this.#rest.push("stop over");
    } catch (error) {
      if (!(error instanceof DoukiError)) throw error;
      if (error instanceof Departure) this.#stream.depart(error.to);
      const reason = error instanceof Departure ? "travel" : error.code;
      this.#rest.push(`stop ${error instanceof Shutdown ? "shutdown" : reason}`);
    }
  }

  #gameSends(op: number, data: Uint8Array) {
    for (const [type, kind] of Object.entries<{ op: number; schema: DescMessage }>(fromClient)) {
      if (kind.op !== op) continue;
      const message = { type, ...fromBinary(kind.schema, data) } as ClientMessage;
      this.#pending.keep(message);
      if (!this.#offline) this.#pending.receipts.sent(message);
    }
  }

  #startRunner(settings: string[]) {
    const options: RunnerOptions = {};
    for (const [name, value] of settings.map((setting) => setting.split("="))) {
      if (name === "rollback") options.rollback = Number(value);
      else if (name === "steps") options.stepsPerUpdate = Number(value);
      else if (name === "repeat") options.repeatOps = true;
      else if (name === "held") options.input = () => this.#unlessThrowing(this.#held);
      else if (name === "confirmed")
        options.confirmed = ({ turn }, state) =>
          this.#unlessThrowing(this.#rest.push(`confirmed ${turn} ${toHex(state)}`));
      else throw new Error(`"${name}" is not a runner's setting`);
    }
    this.#runner = new Runner(this, ({ seed }) => Object.assign(this.#game, { total: seed }), options);
  }

  #unlessThrowing<T>(result: T): T {
    if (!this.#throws) return result;
    this.#throws = false;
    throw thrown;
  }

  #queue(op: Uint8Array) {
    try {
      this.#runner?.queue(op);
    } catch {
      this.#rest.push("refused");
    }
  }

  #update(now: number) {
    if (!this.#runner) throw new Error("there is no runner to update");
    try {
      this.#events.push(...this.#runner.update(now).map(outcomeOf));
    } catch (error) {
      if (error !== thrown) throw error;
      this.#rest.push("threw");
      return;
    }
    const { confirmed, shown, behind, rollbacks, missedInputs } = this.#runner.progress;
    const position = `confirmed=${confirmed} shown=${shown} behind=${behind} rollbacks=${rollbacks}`;
    this.#rest.push(`game ${toHex(this.#game.save())} ${position} delay=${this.#runner.inputDelay}`);
    if (missedInputs > 0) this.#rest.push(`missed ${missedInputs}`);
  }
}

const folder = new URL("../../transcripts/", import.meta.url);

describe.each(readdirSync(folder).filter((file) => file.endsWith(".txt")))("%s", (file) => {
  const cases = readFileSync(new URL(file, folder), "utf8")
    .split(/^case /m)
    .slice(1)
    .map((text) => text.split("\n").map((line) => line.replace(/ \| .*/, "")));

  test.each(cases)("%s", (_name, ...lines) => {
    const actor = new Actor();
    const want = lines.filter((line) => line !== "" && !line.startsWith("#"));
    const got = want
      .filter((line) => !line.startsWith(" "))
      .flatMap((step) => [step, ...actor.take(step.split(" ")).map((outcome) => `  ${outcome}`)]);
    expect(got.join("\n")).toBe(want.join("\n"));
  });
});
