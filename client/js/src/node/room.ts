/**
 * Tests a game's rules against a real match, with no server and a clock that the test moves.
 * @module
 */
import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import type { Socket } from "node:net";
import { base64Decode, base64Encode } from "@bufbuild/protobuf/wire";
import type { Init } from "../declared/index.js";
import { hooksOf } from "../rules/calls.js";
import type { Player } from "../rules/entity.js";
import type { CommandName, EventName, EventOf, Game, Point, ReplyOf, RequestOf } from "../rules/game.js";
import { Refusal } from "../rules/game.js";
import type { Match } from "../rules/match.js";
import { typeOf } from "../rules/mirror.js";
import type { Nakama } from "../rules/nakama.js";
import type { Definition } from "../rules/rules.js";
import { Session } from "../rules/session.js";
import { fromClient } from "../wire/messages.js";
import { filesOf, nameOf } from "./folder.js";

export interface RoomOptions {
  /** The game's, with its presets and maps. The default is the working directory. */
  readonly folder?: string;
  /** Stands in for Nakama's API, in `admit` and in slow work. */
  readonly nakama?: Nakama["call"];
  /** Keeps the rules' errors in `faults`. By default, the step in which one is thrown rejects. */
  readonly keepFaults?: boolean;
}

/** A message of the protocol, in JSON. */
// biome-ignore lint/suspicious/noExplicitAny: each op has a message of its own.
export type Message = Record<string, any>;

interface Step {
  messages: { user: string; op: number; name: string; message: Message }[];
  faults: string[];
  reply?: string;
}

const lengthBytes = 4;

/** One match, run by `douki room`. */
export class Room<G extends Game> {
  /** What the server would have logged. */
  readonly faults: string[] = [];
  /** @internal */ readonly game: G;
  readonly #child: ChildProcessWithoutNullStreams;
  readonly #session: Session;
  readonly #welcome: Promise<void>;
  readonly #players = new Map<string, TestPlayer<G>>();
  readonly #keepsFaults: boolean;
  #last: Promise<unknown> = Promise.resolve();

  /** Opens a match from a config, such as `{ preset: "cave" }`. It starts when its players have joined. */
  static async open<G extends Game>(
    rules: Definition<G>,
    config: object,
    options: RoomOptions = {},
  ): Promise<Room<G>> {
    const room = new Room(rules, options);
    try {
      await room.#welcome;
      await room.step("open", config);
    } catch (error) {
      await room.close();
      throw error;
    }
    return room;
  }

  private constructor(definition: Definition<G>, { folder = ".", nakama, keepFaults = false }: RoomOptions) {
    const command = process.env.DOUKI_COMMAND || "douki";
    const hello = { game: nameOf(folder), files: filesOf(folder), code: new Uint8Array(0) };
    hooksOf(definition as unknown as Definition);
    const child = spawn(command, ["room"]);
    let [resolve, reject] = [() => {}, (_: Error) => {}];
    let [unread, said] = [Buffer.alloc(0), ""];
    this.game = definition.game;
    this.#child = child;
    this.#keepsFaults = keepFaults;
    this.#welcome = new Promise((...settle) => {
      [resolve, reject] = settle;
    });
    const lose = (why: string) => {
      reject(new Error(why));
      this.#session.lose(why);
    };
    child.on("error", ({ message }) =>
      lose(`cannot run ${command}; put it on PATH, or set DOUKI_COMMAND: ${message}`),
    );
    child.on("close", () => lose(`the room has closed${said && `: ${said}`}`));
    child.stdin.on("error", () => {}); // Its closing says why.
    child.stderr.on("data", (text) => {
      said += text;
    });
    child.stdout.on("data", (chunk: Buffer) => {
      unread = Buffer.concat([unread, chunk]);
      while (unread.length >= lengthBytes && unread.length >= lengthBytes + unread.readUInt32LE()) {
        const message = new Uint8Array(unread.subarray(lengthBytes, lengthBytes + unread.readUInt32LE()));
        unread = unread.subarray(lengthBytes + message.length);
        void this.#session.receive(message);
      }
    });
    this.#session = new Session({
      definition: definition as unknown as Definition,
      hello,
      nakama,
      onWelcome: ({ error }) => (error ? reject(new Error(error)) : resolve()),
      send(message) {
        const length = Buffer.alloc(lengthBytes);
        length.writeUInt32LE(message.length);
        child.stdin.write(Buffer.concat([length, message]));
      },
    });
  }

  /** The match as it stands, to look at. Change it in `run`. */
  get match(): Match<G> {
    const mirror = [...this.#session.mirrors.values()].at(-1);
    if (!mirror) throw new Error("the match has not started; join its players first");
    return mirror.match as never;
  }

  /** Seats a player whose user id and username are both this name. The same name again is a rejoin. */
  async join(name: string): Promise<TestPlayer<G>> {
    const player = new TestPlayer(this, name);
    this.#players.set(name, player);
    await this.step("join", { user: name });
    const [refusal] = player.received("Refusal");
    if (refusal) throw new Refusal(refusal.message);
    return player;
  }

  async tick(count = 1): Promise<void> {
    await this.step("tick", { count });
  }

  /** Runs a function as a hook is run, to set the scene. */
  async run<T>(scene: (m: Match<G>) => T): Promise<T> {
    let returned: T | undefined;
    await this.step("run", {}, (m) => {
      returned = scene(m as never);
      return returned;
    });
    return returned as T;
  }

  /** Gives the rules a message from server code, and gives their reply. */
  async post(data: Uint8Array): Promise<Uint8Array> {
    return base64Decode((await this.step("post", { data: base64Encode(data) })).reply ?? "");
  }

  /** Stops a durable match, and resumes it from what it saved. Its players must join again. */
  async resume(): Promise<void> {
    await this.step("resume", {});
  }

  async close(): Promise<void> {
    this.#child.stdin.end();
  }

  /** @internal Steps are taken one at a time. Between them, an open room does not keep the process alive. */
  step(name: string, body: unknown, test?: Session["test"]): Promise<Step> {
    const hold = (held: boolean) => {
      const { stdin, stdout, stderr } = this.#child;
      for (const handle of [this.#child, stdin, stdout, stderr] as Socket[]) handle[held ? "ref" : "unref"]();
    };
    const take = async () => {
      hold(true);
      this.#session.test = test;
      const step = await this.#session.ask<Step>(name, body).finally(() => hold(false));
      for (const { user, name, message } of step.messages)
        this.#players.get(user)?.inbox.push({ name, message });
      this.faults.push(...step.faults);
      if (step.faults.length > 0 && !this.#keepsFaults) throw new Error(step.faults.join("\n"));
      return step;
    };
    const taken = this.#last.then(take, take);
    this.#last = taken;
    return taken;
  }
}

/** One client of a room. What it sends is handled at once, under the usual limits. */
export class TestPlayer<G extends Game> {
  /** @internal */ readonly inbox: { name: string; message: Message }[] = [];
  readonly #room: Room<G>;
  #lastId = 0;

  /** @internal */
  constructor(
    room: Room<G>,
    readonly name: string,
  ) {
    this.#room = room;
  }

  /** Their entity, as the rules see it. */
  get hero(): Player<G> {
    const hero = this.#room.match.get(this.#room.game.player, 2 * this.received("Welcome")[0]?.slot - 1);
    if (!hero) throw new Error(`${this.name} is not in the world`);
    return hero as never;
  }

  /** The messages of one type that they have had, such as "End". A "World" comes unpacked. */
  received(name: string): Message[] {
    return this.inbox.filter((entry) => entry.name === name).map(({ message }) => message);
  }

  /** The events of one type that they have had. */
  events<E extends EventName<G>>(name: E): EventOf<G, E>[] {
    const type = typeOf(this.#room.game.events[name]);
    const events = this.received("Event").filter((event) => event.name === type.name);
    return events.map(({ data }) => type.decode(base64Decode(data ?? ""))) as never;
  }

  /** Whether an entity is in the view that they have been sent. */
  sees({ id }: { readonly id: number }): boolean {
    return this.received("World").reduce<boolean>(
      (seen, { left = [], entered = [] }) =>
        (seen && !left.includes(id)) || entered.some((e: Message) => e.id === id),
      false,
    );
  }

  /** Gives a command, and its reply. If the player is told of an error, it rejects with a `Refusal` that has its text. */
  async command<C extends CommandName<G>>(name: C, request: Init<RequestOf<G, C>>): Promise<ReplyOf<G, C>> {
    const declared = this.#room.game.commands[name];
    const [id, before] = [++this.#lastId, this.received("Refusal").length];
    const data = base64Encode(typeOf(declared?.request).encode(request as never));
    await this.send(fromClient.command.op, { id, name: declared?.name ?? name, data });
    const replied = () => this.received("Reply").find((reply) => reply.id === id);
    const refused = () => this.received("Refusal")[before]?.message;
    // The reply to a command that calls saveFirst waits for the next save.
    for (let ticks = 0; !replied() && !refused() && ticks < 2 * this.#room.match.tickRate; ticks++)
      await this.#room.tick();
    const reply = replied();
    if (!reply || reply.error) throw new Refusal(reply?.error ?? refused() ?? "no reply");
    return typeOf(declared?.reply).decode(base64Decode(reply.data ?? "")) as never;
  }

  /** Sends a direction, under server authority. A length of 1000 is the top speed. */
  steer({ x, y }: Point): Promise<void> {
    return this.send(fromClient.steer.op, { seq: ++this.#lastId, dx: x, dy: y });
  }

  /** Sends a position, under client authority. */
  move({ x, y }: Point): Promise<void> {
    return this.send(fromClient.move.op, { seq: ++this.#lastId, x, y });
  }

  /** Claims a hit as of the last tick, with an aim straight at the other. */
  hit(other: Point & { readonly id: number }): Promise<void> {
    const [dx, dy] = [other.x - this.hero.x, other.y - this.hero.y];
    return this.send(fromClient.hit.op, {
      id: ++this.#lastId,
      other: other.id,
      tick: this.#room.match.tick,
      dx,
      dy,
    });
  }

  /** Sends any message of the protocol, by its op code. */
  async send(op: number, message: Message): Promise<void> {
    await this.#room.step("send", { user: this.name, op, message });
  }

  /** Closes their socket. */
  async leave(): Promise<void> {
    await this.#room.step("leave", { user: this.name });
  }
}
