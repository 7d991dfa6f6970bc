import { failure } from "../client/errors.js";
import { TicketSchema } from "../wire/douki_pb.js";
import { decode, type Encoding } from "../wire/encoding.js";
import type { Packet } from "../wire/messages.js";
import { Endpoint } from "./endpoint.js";
import { type Dial, Sessions } from "./session.js";
import { DoukiSocket } from "./socket.js";

const opClientTunnel = 21;
const opHangUp = 23;
export const opTicket = 121;
const opServerTunnel = 122;

/** What a link needs of its Nakama socket. */
interface Beneath {
  /** Its scheme, host and port. */
  readonly origin: string;
  write(packet: Packet): boolean;
  /** Hears that something has come by another way, so that `take` may have more. */
  wake(): void;
}

/**
 * A connection's way to the server. It is Nakama's bare socket until a ticket comes. From then on it is a
 * stream, which travels by WebTransport if it can, otherwise by Douki's socket, and otherwise by Nakama's.
 */
export class DatagramLink {
  readonly #closing = new AbortController();
  #endpoint: Endpoint | undefined;
  #own: DoukiSocket | undefined;
  #timer: ReturnType<typeof setTimeout> | undefined;

  constructor(
    private readonly socket: Beneath,
    private readonly encoding: Encoding,
    private readonly dial: Dial | undefined,
  ) {}

  get onDatagrams(): boolean {
    return this.#endpoint?.onDatagrams(performance.now()) ?? false;
  }

  get onDoukiSocket(): boolean {
    return !this.onDatagrams && (this.#own?.isOpen ?? false);
  }

  get vouchesForNakama(): boolean {
    return this.#own?.vouchesForNakama ?? false;
  }

  send(packet: Packet): boolean {
    if (!this.#endpoint) return this.socket.write(packet);
    const queued = this.#endpoint.push(packet);
    this.#transmit();
    return queued;
  }

  /** Takes a packet from Nakama's socket if it is the link's own, and says whether it was. */
  claims({ op, data }: Packet): boolean {
    try {
      if (op === opTicket && !this.#endpoint) this.#open(data);
      else if (op === opServerTunnel && this.#endpoint) this.#endpoint.receiveTunnel(data, performance.now());
      else return false;
    } catch (error) {
      throw failure("malformed", `reading op code ${op}`, error);
    }
    this.#transmit();
    return true;
  }

  /** Gives the next message of the server's stream, if it has come. */
  take(): Packet | undefined {
    try {
      return this.#endpoint?.take();
    } catch (error) {
      throw failure("malformed", "reading the server's stream", error);
    }
  }

  /** Call it before Nakama's socket closes, which must carry the last words. */
  close(): void {
    this.#closing.abort();
    this.#endpoint?.close();
    clearTimeout(this.#timer);
  }

  #open(payload: Uint8Array): void {
    const ticket = decode(this.encoding, TicketSchema, payload);
    const dial = ticket.url === "" ? undefined : this.dial;
    if (!dial && ticket.sockets.length === 0) return;
    const endpoint = new Endpoint({
      datagram: dial && ((bytes) => sessions?.send(bytes)),
      tunnel: (data) => this.#own?.send(data) || this.socket.write({ op: opClientTunnel, data }),
    });
    const sessions =
      dial &&
      new Sessions(dial, ticket, {
        opened: () => this.#after(() => endpoint.sessionOpened()),
        received: (datagram) => this.#heard(() => endpoint.receiveDatagram(datagram, performance.now())),
        ended: () => this.#after(() => endpoint.sessionEnded()),
      });
    this.#endpoint = endpoint;
    void sessions?.run(this.#closing.signal);
    if (ticket.sockets.length > 0) this.#openOwn(endpoint, ticket.sockets, sessions !== undefined);
  }

  #openOwn(endpoint: Endpoint, places: string[], hasDatagrams: boolean): void {
    const { origin } = this.socket;
    const urls = places
      .map((place) => (place.startsWith("/") ? origin + place : place))
      .filter((url) => url.startsWith("wss:") || !origin.startsWith("wss:")); // Play is as private as Nakama's socket.
    this.#own = new DoukiSocket(urls, {
      onDatagrams: hasDatagrams ? () => this.onDatagrams : undefined,
      opened: () => this.#after(() => endpoint.retunnel()),
      received: (message) => this.#heard(() => endpoint.receiveTunnel(message, performance.now())),
      ended: () => {
        if (!endpoint.isClosed) this.socket.write({ op: opHangUp, data: new Uint8Array() });
        this.#after(() => endpoint.retunnel());
      },
    });
    void this.#own.run(this.#closing.signal);
  }

  #after(change: () => void): void {
    change();
    this.#transmit();
  }

  #heard(change: () => void): void {
    this.#after(change);
    this.socket.wake();
  }

  #transmit(): void {
    clearTimeout(this.#timer);
    if (!this.#endpoint || this.#closing.signal.aborted) return;
    const now = performance.now();
    const due = this.#endpoint.transmit(now);
    if (due < Infinity) this.#timer = setTimeout(() => this.#transmit(), Math.ceil(due - now));
  }
}
