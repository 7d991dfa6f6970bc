import { failure } from "../client/errors.js";
import { TicketSchema } from "../wire/douki_pb.js";
import { decode, type Encoding } from "../wire/encoding.js";
import type { Packet } from "../wire/messages.js";
import { Endpoint } from "./endpoint.js";
import { type Dial, Sessions } from "./session.js";

const opClientTunnel = 21;
const opTicket = 121;
const opServerTunnel = 122;

/** What a link needs of its Nakama socket. */
interface Beneath {
  write(packet: Packet): boolean;
  /** Hears that a datagram has come, so that `take` may have more. */
  wake(): void;
}

/**
 * A connection's way to the server. It is the bare socket until a ticket comes, and from then on a
 * stream that travels by WebTransport whenever that works.
 */
export class DatagramLink {
  readonly #closing = new AbortController();
  #endpoint: Endpoint | undefined;
  #timer: ReturnType<typeof setTimeout> | undefined;

  constructor(
    private readonly socket: Beneath,
    private readonly encoding: Encoding,
    private readonly dial: Dial | undefined,
  ) {}

  get onDatagrams(): boolean {
    return this.#endpoint?.onDatagrams(performance.now()) ?? false;
  }

  send(packet: Packet): boolean {
    if (!this.#endpoint) return this.socket.write(packet);
    const queued = this.#endpoint.push(packet);
    this.#transmit();
    return queued;
  }

  /** Takes a packet from the socket if it is the link's own, and says whether it was. */
  claims({ op, data }: Packet): boolean {
    try {
      if (op === opTicket && this.dial && !this.#endpoint) this.#open(this.dial, data);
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

  /** Call it before the socket closes, which must carry the last words. */
  close(): void {
    this.#endpoint?.close();
    clearTimeout(this.#timer);
    this.#closing.abort();
  }

  #open(dial: Dial, payload: Uint8Array): void {
    const ticket = decode(this.encoding, TicketSchema, payload);
    if (ticket.url === "") return;
    const endpoint = new Endpoint({
      datagram: (bytes) => sessions.send(bytes),
      tunnel: (data) => this.socket.write({ op: opClientTunnel, data }),
    });
    const sessions = new Sessions(dial, ticket, {
      opened: () => {
        endpoint.sessionOpened();
        this.#transmit();
      },
      received: (datagram) => {
        endpoint.receiveDatagram(datagram, performance.now());
        this.#transmit();
        this.socket.wake();
      },
      ended: () => {
        endpoint.sessionEnded();
        this.#transmit();
      },
    });
    this.#endpoint = endpoint;
    void sessions.run(this.#closing.signal);
  }

  #transmit(): void {
    clearTimeout(this.#timer);
    if (!this.#endpoint || this.#closing.signal.aborted) return;
    const now = performance.now();
    const due = this.#endpoint.transmit(now);
    if (due < Infinity) this.#timer = setTimeout(() => this.#transmit(), Math.ceil(due - now));
  }
}
