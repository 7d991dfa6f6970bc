import type { Command, Init, Type } from "../declared/type.js";
import type { Walls } from "../walls/walls.js";
import { copyBytes } from "../wire/bytes.js";
import type { Entity, Welcome } from "../wire/douki_pb.js";
import type { ClientMessage } from "../wire/messages.js";
import { DoukiError } from "./errors.js";
import type { Event, EventOf, Snapshot } from "./event.js";
import type { Line, Traffic } from "./line.js";
import { Upload, uploadIntervalMs } from "./snapshot.js";
import { sleep } from "./timers.js";

/**
 * One user's presence in a match. Take its events with `poll`, `for await` or `waitFor`, or give it to
 * a `Runner` or a `WorldView`: each event is given once. Close it when done.
 */
export class Match implements AsyncIterable<Event> {
  readonly #line: Line;
  /** `Client.map`, which closing the match aborts. A replay lacks it. */
  readonly map?: (name: string) => Promise<Walls>;

  constructor(line: Line, map?: (name: string) => Promise<Walls>) {
    this.#line = line;
    if (map) this.map = map;
  }

  /** The match's key and label, and the user's slot and entity. */
  get welcome(): Welcome {
    return this.#line.stream.welcome;
  }

  /** Why the match closed. It is undefined until then, and after an End whose draws were fair. */
  get error(): DoukiError | undefined {
    return this.#line.error;
  }

  /** The bytes of messages so far, over all connections. */
  get traffic(): Traffic {
    return { ...this.#line.traffic };
  }

  /** Whether messages are travelling by Douki's own WebSocket now. */
  get onDoukiSocket(): boolean {
    return this.#line.connection?.onDoukiSocket ?? false;
  }

  /** Whether messages are travelling by WebTransport now. */
  get onWebTransport(): boolean {
    return this.#line.connection?.onWebTransport ?? false;
  }

  /** A copy of the entities in sight, in order of id. It includes events not yet taken. */
  view(): Entity[] {
    return this.#line.stream.view.list();
  }

  /** The events that bring a new `WorldView` up to date, which it asks for itself. */
  recap(): Event[] {
    return this.#line.stream.view.recap();
  }

  /** Gives the next event, if one is waiting. It suits a loop that draws frames. */
  poll(): Event | undefined {
    return this.#line.events.poll();
  }

  /** Gives events as they come, until the match closes. Leaving the loop does not close it. */
  async *[Symbol.asyncIterator](): AsyncIterator<Event> {
    const { events } = this.#line;
    for (let event = await events.take(); event; event = await events.take()) yield event;
  }

  /** Skips events until one of this type comes. It rejects if the match closes first. */
  async waitFor<T extends Event["type"]>(type: T): Promise<EventOf<T>> {
    for await (const event of this) {
      if (event.type === type) return event as EventOf<T>;
    }
    throw this.error ?? new DoukiError("ended", `the match ended with no "${type}" event to come`);
  }

  /**
   * Sends a message, or gives false while there is no connection. Ready, Pick, Result, the latest Steer and Follow, and
   * each unanswered Draw are sent again after a reconnect, so they fail only once the match is closed.
   * Past 60 a second, each Steer, Move or SetState waits a moment, and only the newest of its kind goes out.
   * An event or a hit that a dying connection swallows comes back as `lost`.
   * It throws on a message that is too long, or has a value that its field cannot hold.
   */
  send(message: ClientMessage): boolean {
    return this.#line.send(message);
  }

  /**
   * Gives the rules a command of game.proto, and resolves with their reply. Commands run once each and in order,
   * whatever happens to the connection. Otherwise it rejects with a `CommandError`.
   */
  async call<Request extends object, Reply extends object>(
    { name, request, reply }: Command<Request, Reply>,
    fields: Init<NoInfer<Request>>,
  ): Promise<Reply> {
    return reply.decode(await this.#line.command({ name, data: request.encode(fields) }));
  }

  /** `call`, for a game on plain bytes. */
  command(data: Uint8Array): Promise<Uint8Array> {
    return this.#line.command({ data: copyBytes(data) });
  }

  /** Sends all the fields of the player's declared state that are written_by its owner, and ignores the rest. */
  setState<T extends object>(type: Type<T>, state: Init<NoInfer<T>>): boolean {
    const isOwn = (property: string) => type.fields.some((field) => field.own && field.property === property);
    const own = Object.fromEntries(Object.entries(state as object).filter(([property]) => isOwn(property)));
    return this.send({ type: "setState", state: type.encode(own as Init<T>) });
  }

  /** Sends bytes as they are, or a string as UTF-8, under any op code. */
  sendRaw(op: number, data: Uint8Array | string): boolean {
    if (!Number.isSafeInteger(op)) throw new RangeError(`op code ${op} is not a whole number`);
    return this.#line.sendRaw({ op, data: typeof data === "string" ? new TextEncoder().encode(data) : data });
  }

  /** Tells the server the hash of the game's state after a turn. A `Runner` does this itself. */
  vouch(snapshot: Snapshot): boolean {
    return this.send(new Upload(snapshot).voucher());
  }

  /** Answers `snapshotWanted`, at about 65 KB a second, and says whether all went out. A `Runner` does this itself. */
  async upload(snapshot: Snapshot): Promise<boolean> {
    const upload = new Upload(snapshot);
    while (this.send(upload.nextPart())) {
      if (upload.done) return true;
      await sleep(uploadIntervalMs, this.#line.signal);
    }
    return false;
  }

  /** Cuts the connection as a failing network would, so that a game can test what follows. */
  drop(): void {
    this.#line.connection?.cut("dropped on purpose");
  }

  /**
   * Gives up the seat for good, and closes the match. The others can tell that from a lost connection,
   * unless it gives false: then the server could not be told.
   */
  quit(): boolean {
    return this.send({ type: "quit" });
  }

  /** Leaves the match and stops all its work. It may be called more than once. */
  close(): void {
    this.#line.close(new DoukiError("closed", "the match is closed"));
  }
}
