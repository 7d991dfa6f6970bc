import { type Welcome, WelcomeSchema } from "../wire/douki_pb.js";
import { decode } from "../wire/encoding.js";
import { fromServer, type Packet } from "../wire/messages.js";
import { DoukiError, failure, hasCode, JoinError } from "./errors.js";
import type { Line } from "./line.js";
import type { Server } from "./server.js";
import { packetOf, type Socket } from "./socket.js";
import { keepAliveId } from "./stream.js";
import { within } from "./timers.js";

/** How long a node that has opened a socket may take to send Welcome. */
const joinTimeoutMs = 15_000;
/**
 * How many checks in a row must find silence. Counting them, and not reading a clock, keeps a page
 * that was itself suspended from blaming the network.
 */
const silenceChecks = 5;
/** The code of Nakama's socket error. */
const matchNotFound = 4;

/** One socket's stay in a match. */
export class Connection {
  #quietChecks = 0;

  private constructor(
    private readonly line: Line,
    private readonly socket: Socket,
    readonly matchId: string,
    readonly welcome: Welcome,
  ) {}

  /** Joins on whichever node runs the match. */
  static open(server: Server, line: Line, matchId: string, signal?: AbortSignal): Promise<Connection> {
    const join = async (socket: Socket) => {
      socket.write({ cid: "1", match_join: { match_id: matchId, metadata: line.joinMetadata() } });
      const welcome = await within(joinTimeoutMs, signal, (limit) =>
        socket.until(limit, () => greeting(socket, line)),
      );
      return new Connection(line, socket, matchId, welcome);
    };
    return server.onSocket(signal, join, (error) => hasCode(error, "gone", "disconnected"));
  }

  /** Feeds the match's stream until the match is over, or throws why the connection is of no more use. */
  async serve(): Promise<void> {
    const watch = setInterval(() => this.#checkSilence(), this.line.options.silenceMs / silenceChecks);
    try {
      await this.socket.until(this.line.signal, () => this.#deliver());
    } finally {
      clearInterval(watch);
      this.socket.close();
    }
  }

  send(packet: Packet): boolean {
    return this.socket.writePacket(this.matchId, packet);
  }

  cut(why: string): void {
    this.socket.close(new DoukiError("disconnected", why));
  }

  async #deliver(): Promise<void> {
    while (!this.line.stream.over) {
      const envelope = await this.socket.read();
      const packet = packetOf(envelope);
      if (packet) {
        this.#quietChecks = 0;
        this.line.receive(packet);
      } else if (envelope.error) {
        this.line.emit({
          type: "fault",
          error: new DoukiError("nakama", `nakama: ${envelope.error.message}`),
        });
      }
      this.line.checkBacklog();
    }
  }

  /** Pings a quiet match, and gives up on one that stays quiet. */
  #checkSilence(): void {
    this.#quietChecks++;
    if (this.#quietChecks > silenceChecks) this.cut(`nothing heard for ${this.line.options.silenceMs} ms`);
    else if (this.#quietChecks > 1) this.line.send({ type: "ping", id: keepAliveId });
  }
}

/** Waits for Welcome. Nakama's own reply to the join races with it, and says less. */
async function greeting(socket: Socket, line: Line): Promise<Welcome> {
  for (;;) {
    const envelope = await socket.read();
    if (envelope.error?.code === matchNotFound) throw new DoukiError("gone", "the match is gone");
    if (envelope.error) throw new JoinError(String(envelope.error.message));
    const packet = packetOf(envelope);
    try {
      if (packet?.op === fromServer.welcome.op)
        return decode(line.options.encoding, WelcomeSchema, packet.data);
    } catch (error) {
      throw failure("malformed", "reading Welcome", error);
    }
  }
}
