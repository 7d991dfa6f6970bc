import type { WebSocketAdapter } from "@heroiclabs/nakama-js";
import { copyBytes } from "../wire/bytes.js";
import type { Packet } from "../wire/messages.js";
import { DoukiError, failure } from "./errors.js";
import type { Node } from "./nodes.js";
import { Queue } from "./queue.js";
import { stoppable, within } from "./timers.js";

/** How long a node has to open a socket before the next is tried. */
const handshakeTimeoutMs = 5000;
const singleSocketCode = -7;

/** The parts of Nakama's envelope that the client reads. Adapters leave out what is zero or empty. */
export interface Envelope {
  error?: { code?: number; message?: string };
  match_data?: { op_code?: unknown; data?: unknown };
  notifications?: { notifications?: { code?: number }[] };
}

/** The refusal that stands for Nakama's session.single_socket closing this socket, if an envelope says that it will. */
export function evictionOf({ notifications }: Envelope): { code: string; message: string } | undefined {
  const list = notifications?.notifications;
  if (!Array.isArray(list) || !list.some((notification) => notification?.code === singleSocketCode))
    return undefined;
  return { code: "replaced", message: "the same user opened another socket, and the server allows one" };
}

/** The match data in an envelope, if any. */
export function packetOf({ match_data: sent }: Envelope): Packet | undefined {
  if (!sent) return undefined;
  const op = typeof sent.op_code === "string" || typeof sent.op_code === "number" ? Number(sent.op_code) : 0;
  return { op, data: sent.data instanceof Uint8Array ? sent.data : new Uint8Array() };
}

/**
 * Nakama's WebSocket, through one of the SDK's adapters. The SDK's own Socket is left out, since it
 * never clears its timers. Envelopes wait here until read, so none is lost while a join resolves.
 */
export class Socket {
  readonly #adapter: WebSocketAdapter;
  readonly #unread = new Queue<Envelope | "open">();
  #released = false;
  #cause = new DoukiError("disconnected", "the socket closed");

  private constructor(
    adapter: WebSocketAdapter,
    /** The node's scheme, host and port. */
    readonly origin: string,
  ) {
    this.#adapter = adapter;
    // The SDK's adapters take handlers only after connect.
    adapter.onOpen = () => this.#unread.push("open");
    adapter.onMessage = (envelope) =>
      this.#unread.push(typeof envelope === "object" && envelope ? envelope : {});
    adapter.onClose = adapter.onError = () => this.#unread.close();
  }

  static async open(
    adapter: WebSocketAdapter,
    node: Node,
    token: string,
    signal?: AbortSignal,
  ): Promise<Socket> {
    signal?.throwIfAborted();
    const scheme = node.useSSL ? "wss://" : "ws://";
    adapter.connect(scheme, node.host, node.port, false, token);
    const socket = new Socket(adapter, `${scheme}${node.host}:${node.port}`);
    try {
      await within(handshakeTimeoutMs, signal, (limit) => socket.until(limit, () => socket.#next()));
      return socket;
    } catch (error) {
      socket.close();
      throw failure("disconnected", `opening a socket to ${node.host}:${node.port}`, error);
    }
  }

  /** Runs `work`, and closes the socket if the signal aborts meanwhile. */
  until<T>(signal: AbortSignal | undefined, work: () => Promise<T>): Promise<T> {
    return stoppable(signal, () => this.close(failure("disconnected", "gave up", signal?.reason)), work);
  }

  /** Gives the next envelope, or throws why there are no more. The server's last words come first. */
  async read(): Promise<Envelope> {
    const next = await this.#next();
    return next === "open" ? {} : next;
  }

  /** Makes `read` give an empty envelope, for a reader who has something else to look at. */
  wake(): void {
    this.#unread.push({});
  }

  async #next(): Promise<Envelope | "open"> {
    const next = await this.#unread.take();
    if (next === undefined || this.#released) throw this.#cause;
    return next;
  }

  /** Says whether the envelope went out. */
  write(envelope: object): boolean {
    if (this.#unread.closed || !this.#adapter.isOpen()) return false;
    try {
      this.#adapter.send(envelope);
      return true;
    } catch (error) {
      this.close(failure("disconnected", "sending", error));
      return false;
    }
  }

  writePacket(matchId: string, { op, data }: Packet): boolean {
    // The SDK's text adapter sends the whole buffer behind a view, so it gets a copy.
    const payload = data.length > 0 ? { data: copyBytes(data) } : {};
    return this.write({
      match_data_send: { match_id: matchId, op_code: op, reliable: true, presences: [], ...payload },
    });
  }

  /** Discards what is unread, and makes `read` throw the cause. Only the first call counts. */
  close(cause = this.#cause): void {
    if (this.#released) return;
    this.#released = true;
    this.#cause = cause;
    this.#unread.close();
    this.#adapter.close();
  }
}
