import { create } from "@bufbuild/protobuf";
import { DatagramLink, opTicket } from "../datagram/link.js";
import { RefusalSchema, type Welcome } from "../wire/douki_pb.js";
import { fromServer, type Packet, type ServerMessage, unpack } from "../wire/messages.js";
import { bySocket } from "./answers.js";
import { Departure, DoukiError, failure, JoinError, refused } from "./errors.js";
import { Handover } from "./handover.js";
import type { Line } from "./line.js";
import type { Server } from "./server.js";
import { Silence } from "./silence.js";
import { evictionOf, packetOf, type Socket } from "./socket.js";
import { stoppable, within } from "./timers.js";

/** How long a node that has opened a socket may take to send Welcome. */
const joinTimeoutMs = 15_000;
/** All that tells Nakama's full queue of joins from a match's own refusal. */
const queueFull = "Match is not currently accepting join requests";
/** The code of Nakama's socket error. */
const matchNotFound = 4;
// While another link carries the play, Nakama's socket can die unnoticed, and Nakama drops the player 10 to 25 s later.
// So a socket is pinged after the first number of quiet checks, and replaced after the second.
const socketPingChecks = 5;
const socketDeadChecks = 8;

/** One socket's stay in a match. */
export class Connection {
  readonly #link: DatagramLink;
  #silence: Silence | undefined;
  #socketQuiet = 0;
  /** The search for the next connection, while this one still serves. */
  handover: Handover | undefined;

  private constructor(
    private readonly server: Server,
    private readonly line: Line,
    private readonly socket: Socket,
    readonly matchId: string,
    readonly welcome: Welcome,
    ticket: Packet | undefined,
  ) {
    const beneath = {
      origin: socket.origin,
      write: (packet: Packet) => socket.writePacket(matchId, packet),
      wake: () => socket.wake(),
    };
    this.#link = new DatagramLink(beneath, line.options.encoding, line.dial);
    if (ticket) this.#link.claims(ticket);
  }

  get onDoukiSocket(): boolean {
    return this.#link.onDoukiSocket;
  }

  get onWebTransport(): boolean {
    return this.#link.onDatagrams;
  }

  /** `open`, begun again if the game resumes or has a new network meanwhile. */
  static openAwake(server: Server, line: Line, matchId: string, signal?: AbortSignal): Promise<Connection> {
    return server.life.persist(signal, (signal) => Connection.open(server, line, matchId, signal));
  }

  /** Joins on whichever node runs the match. */
  static open(server: Server, line: Line, matchId: string, signal?: AbortSignal): Promise<Connection> {
    const join = async (socket: Socket) => {
      socket.write({ cid: "1", match_join: { match_id: matchId, metadata: line.joinMetadata() } });
      const { welcome, ticket } = await within(joinTimeoutMs, signal, (limit) =>
        socket.until(limit, () => greeting(socket, line)),
      );
      return new Connection(server, line, socket, matchId, welcome, ticket);
    };
    return server.onSocket(signal, join, bySocket, matchId);
  }

  /** Feeds the match's stream until the match is over, or throws why the connection is of no more use. */
  async serve(): Promise<void> {
    const { line } = this;
    const check = (quiet: boolean) => {
      line.ping(quiet);
      this.#watchSocket();
      line.repeatUnconfirmed();
      this.server.keepFresh(line.signal);
    };
    const { silenceMs } = line.options;
    const silence = new Silence(silenceMs, check, () => this.cut(`nothing heard for ${silenceMs} ms`));
    this.#silence = silence;
    try {
      const deliver = () => this.socket.until(line.signal, () => this.#deliver(silence));
      await stoppable(line.signal, () => this.#link.close(), deliver);
    } finally {
      silence.stop();
      this.#link.close();
      this.socket.close();
    }
  }

  send(packet: Packet): boolean {
    return this.#link.send(packet);
  }

  cut(why: string): void {
    this.#link.close();
    this.socket.close(new DoukiError("disconnected", why));
  }

  /** For a game that has been away. Phones cut the sockets of such a game without a word. */
  doubt(): void {
    this.#silence?.doubt();
    this.line.ping(true);
  }

  /** Joins again, and ends this connection when that has worked or failed. The server lets the next take the seat over unseen. */
  replace(): void {
    const { server, line, matchId } = this;
    if (line.options.reconnectForMs === 0) return;
    this.handover ??= new Handover(
      line.signal,
      (signal) => Connection.openAwake(server, line, matchId, signal),
      () => this.cut("the network has changed"),
    );
  }

  #watchSocket(): void {
    if (this.line.options.reconnectForMs === 0) return;
    if (this.#link.vouchesForNakama) this.#socketQuiet = 0;
    if (++this.#socketQuiet === socketPingChecks) this.socket.write({ cid: "2", ping: {} });
    else if (this.#socketQuiet >= socketDeadChecks) this.replace();
  }

  async #deliver(silence: Silence): Promise<void> {
    while (!this.line.stream.over) {
      const envelope = await this.socket.read();
      const packet = packetOf(envelope);
      if (packet || "pong" in envelope) this.#socketQuiet = 0;
      const eviction = evictionOf(envelope);
      if (eviction) this.line.stream.accept({ type: "refusal", ...create(RefusalSchema, eviction) });
      if (packet) {
        silence.heard(packet.op === fromServer.pong.op);
        if (!this.#link.claims(packet)) this.line.receive(packet);
      } else if (envelope.error) {
        this.line.emit({
          type: "fault",
          error: new DoukiError("nakama", `nakama: ${envelope.error.message}`),
        });
      }
      this.#deliverStream(silence);
      this.line.checkBacklog();
    }
  }

  #deliverStream(silence: Silence): void {
    while (!this.line.stream.over) {
      const packet = this.#link.take();
      if (!packet) return;
      silence.heard(packet.op === fromServer.pong.op);
      this.line.receive(packet);
    }
  }
}

/** Waits for Welcome, and keeps a ticket that precedes it. Nakama's own reply to the join races with it, and says less. */
async function greeting(socket: Socket, line: Line): Promise<{ welcome: Welcome; ticket?: Packet }> {
  for (let ticket: Packet | undefined; ; ) {
    const envelope = await socket.read();
    if (envelope.error?.code === matchNotFound) throw new DoukiError("gone", "the match is gone");
    const eviction = evictionOf(envelope);
    if (eviction) throw refused(eviction);
    if (envelope.error?.message === queueFull) throw new JoinError(`try_again: ${queueFull}`);
    if (envelope.error) throw new JoinError(String(envelope.error.message));
    const packet = packetOf(envelope);
    if (packet?.op === opTicket) ticket = packet;
    let message: ServerMessage | undefined;
    try {
      message = packet && unpack(line.options.encoding, packet);
    } catch (error) {
      throw failure("malformed", "reading Welcome", error);
    }
    if (message?.type === "welcome") return { welcome: message, ticket };
    if (message?.type === "travel") throw new Departure(message);
    if (message?.type === "refusal") throw new JoinError(`${message.code}: ${message.message}`);
  }
}
