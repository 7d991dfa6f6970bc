import { type Dial, platformDial } from "../datagram/session.js";
import { hasWebSocket } from "../datagram/socket.js";
import type { Welcome } from "../wire/douki_pb.js";
import { maxCommandBytes, maxPayloadBytes } from "../wire/limits.js";
import { type ClientMessage, fromClient, fromServer, type Packet, pack } from "../wire/messages.js";
import { CommandError, Commands } from "./commands.js";
import { DoukiError, failure } from "./errors.js";
import type { Event } from "./event.js";
import type { Follower } from "./lifecycle.js";
import { Merger } from "./merger.js";
import { type JoinOptions, withDefaults } from "./options.js";
import { Pending } from "./pending.js";
import { Queue } from "./queue.js";
import { Stream } from "./stream.js";

/** While more events than this wait for the game, the client asks for no more turns to catch up on. */
const comfortableEvents = 256;
/**
 * A WebSocket cannot be told to wait, so with this many events untaken the client leaves.
 * It rejoins where it stopped once the game has taken them.
 */
export const maxQueuedEvents = 1 << 16;

/** Counts the bytes of Douki's messages, without Nakama's envelopes. */
export interface Traffic {
  sent: number;
  received: number;
}

/** What a line needs of a connection. */
interface Carrier {
  readonly welcome: Welcome;
  readonly onWebTransport?: boolean;
  readonly onDoukiSocket?: boolean;
  send(packet: Packet): boolean;
  cut(why: string): void;
  doubt?(): void;
  replace?(): void;
}

/** The part of a match that outlasts its connections: the game is at one end, and they feed the other. */
export class Line implements Follower {
  readonly options: Required<JoinOptions>;
  readonly stream: Stream;
  readonly events = new Queue<Event>();
  readonly traffic: Traffic = { sent: 0, received: 0 };
  connection: Carrier | undefined;
  error: DoukiError | undefined;

  readonly #pending = new Pending();
  readonly #commands = new Commands();
  readonly #merger = new Merger((packet) => this.sendRaw(packet));
  readonly #closing = new AbortController();
  #owedAcks = 0;

  constructor(
    options: JoinOptions,
    private readonly role = options.spectator ? "spectator" : undefined,
  ) {
    this.options = withDefaults(options);
    this.stream = new Stream(this.options.encoding, this.options.fromTurn, {
      emit: (event) => this.emit(event),
      ack: () => this.#acknowledge(),
    });
  }

  /** Aborts when the line closes. */
  get signal(): AbortSignal {
    return this.#closing.signal;
  }

  /** What opens WebTransport sessions, if they are wanted and can be had. */
  get dial(): Dial | undefined {
    const { webTransport } = this.options;
    if (typeof webTransport === "function") return webTransport;
    return webTransport ? platformDial() : undefined;
  }

  /** Every value is a string, since Nakama closes the socket on a number. */
  joinMetadata(): Record<string, string> {
    const { encoding, snapshot, fromTurn } = this.options;
    return {
      encoding,
      from_turn: String(this.stream.nextTurn),
      acks: "true",
      packed: "true",
      frame_kb: "256",
      batch: "true",
      deltas: "true",
      commands: this.#commands.token,
      probes: "true",
      desyncs: "true",
      ...(!this.options.nakamaSocket && hasWebSocket() && { websocket: "true" }),
      ...(this.dial && { webtransport: "true" }),
      ...(this.role && { role: this.role }),
      // A game that has begun to play wants the turns that it missed, not a jump.
      ...(snapshot && this.stream.nextTurn === fromTurn && { snapshot: "true" }),
    };
  }

  /** Makes this the match's connection, before any of its messages are taken. */
  adopt(connection: Carrier): void {
    this.connection = connection;
    this.#owedAcks = 0;
    this.stream.welcomed(connection.welcome);
    const count = this.#commands.welcomed(connection.welcome, Date.now());
    if (count > 0) this.emit({ type: "undone", count });
    for (const lost of this.#pending.receipts.restart(connection.welcome.eventsHeard)) this.emit(lost);
    this.#sendWithCommands(this.#pending.reconnected());
  }

  setPaused(paused: boolean): void {
    this.send({ type: "pause", paused });
    if (!paused) this.connection?.doubt?.();
  }

  networkChanged(): void {
    this.connection?.replace?.();
  }

  /** Sends the client's own, if one is wanted or due. */
  ping(wanted: boolean): void {
    const ping = this.#pending.receipts.ping(wanted);
    if (!ping) return;
    this.#merger.flush(); // Its answer will be taken as proof of these.
    this.send(ping);
  }

  repeatUnconfirmed(): void {
    this.#sendWithCommands(this.#pending.unconfirmed());
  }

  /** Gives the data of the command's reply. */
  async command(request: { name?: string; data: Uint8Array }): Promise<Uint8Array> {
    const size = request.data.length;
    if (this.stream.welcome.slot === 0) throw new CommandError("not_allowed", "only a player gives commands");
    if (size > maxCommandBytes)
      throw new CommandError("too_large", `${size} bytes; a command holds at most ${maxCommandBytes}`);
    const reply = this.#commands.add(request);
    this.#merger.flush(); // It is judged from where the player stands.
    this.#sendWithCommands([]);
    return reply;
  }

  /** Sends some messages, and then the commands that are due. */
  #sendWithCommands(first: Iterable<ClientMessage>): void {
    const commands = this.connection ? this.#commands.due(Date.now()) : [];
    for (const message of [...first, ...commands]) this.sendRaw(pack(this.options.encoding, message));
  }

  receive(packet: Packet): void {
    this.traffic.received += packet.data.length;
    if (packet.op === fromServer.probe.op)
      this.connection?.send({ op: fromClient.probe.op, data: packet.data });
    else this.stream.receive(packet);
  }

  emit(event: Event): void {
    if (event.type === "reply" && event.seq !== undefined) {
      this.#commands.take(event, Date.now()); // It goes to its caller alone.
      this.#sendWithCommands([]);
      return;
    }
    if (event.type === "travel") this.#commands.abandon("the player has left the zone", event.lastCommand);
    if (this.#pending.observe(event)) this.events.push(event);
  }

  checkBacklog(): void {
    if (this.events.length >= maxQueuedEvents)
      this.connection?.cut(`the game has left ${this.events.length} events untaken`);
  }

  /** Waits until the game is ready for more events. */
  drained(): Promise<void> {
    return this.events.shrunkTo(comfortableEvents);
  }

  send(message: ClientMessage): boolean {
    const { type } = message;
    const packet = checkSize(pack(this.options.encoding, message));
    // The first two are judged from where the player stands. After the last, no timer may run for a long time.
    if (type === "hit" || type === "event" || type === "pause") this.#merger.flush();
    const merges = this.connection && (type === "steer" || type === "move" || type === "setState");
    const sent = merges ? this.#merger.send(packet) : this.sendRaw(packet);
    if (sent) this.#pending.receipts.sent(message);
    const accepted = !this.signal.aborted && (this.#pending.keep(message) || sent);
    // Or the client would take the seat again.
    if (type === "quit") this.close(new DoukiError("closed", "the player has quit"));
    return accepted;
  }

  sendRaw(packet: Packet): boolean {
    checkSize(packet);
    const sent = this.connection?.send(packet) ?? false;
    if (sent) this.traffic.sent += packet.data.length;
    return sent;
  }

  /** Closes the line when the work that feeds it is done. */
  closeAfter(work: Promise<void>): void {
    work.then(
      () => this.close(),
      (error) =>
        this.close(error instanceof DoukiError ? error : failure("closed", "the match failed", error)),
    );
  }

  /** Only the first call counts. */
  close(error?: DoukiError): void {
    if (this.signal.aborted) return;
    this.#merger.flush();
    this.#commands.bar("the match is closed");
    this.error = error;
    this.connection = undefined;
    if (error && error.code !== "closed")
      for (const lost of this.#pending.receipts.restart()) this.emit(lost);
    this.events.push({ type: "status", state: "closed", ...(error && { error }) });
    this.events.close();
    this.#closing.abort(error);
  }

  #acknowledge(): void {
    if (this.#owedAcks++ > 0) return;
    void this.drained().then(() => {
      for (; this.#owedAcks > 0; this.#owedAcks--) this.send({ type: "ack", turn: this.stream.nextTurn - 1 });
    });
  }
}

function checkSize(packet: Packet): Packet {
  if (packet.data.length > maxPayloadBytes) {
    throw new RangeError(`a message of ${packet.data.length} bytes is over the limit of ${maxPayloadBytes}`);
  }
  return packet;
}
