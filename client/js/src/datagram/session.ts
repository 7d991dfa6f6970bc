import { sleep, stoppable } from "../client/timers.js";
import { copyBytes } from "../wire/bytes.js";
import type { Ticket } from "../wire/douki_pb.js";

/** The pause between sessions doubles from the first to the longest, until one hears from the server. */
const firstPauseMs = 250;
const longestPauseMs = 300_000;
/** The longest after a `Dial` that throws, which has cost the network nothing. */
const longestIdlePauseMs = 4000;
/** So many datagrams may wait for the browser. More are dropped, as if lost. */
const maxWaitingDatagrams = 16;

/** What the client uses of a browser's `WebTransport`. */
export interface DatagramSession {
  readonly ready: Promise<unknown>;
  readonly closed: Promise<unknown>;
  readonly datagrams: {
    readonly readable: ReadableStream<Uint8Array>;
    /** A browser has one of these two. */
    readonly writable?: WritableStream<Uint8Array>;
    createWritable?(): WritableStream<Uint8Array>;
  };
  close(): void;
}

/** Opens a session, as `new WebTransport(url, options)` does. If it throws, it is called again later. */
export type Dial = (
  url: string,
  options: { serverCertificateHashes?: { algorithm: string; value: ArrayBuffer }[] },
) => DatagramSession;

/** The platform's own way to open a session, if it has one. */
export function platformDial(): Dial | undefined {
  return typeof WebTransport === "undefined" ? undefined : (url, options) => new WebTransport(url, options);
}

interface Listener {
  opened(): void;
  received(datagram: Uint8Array): void;
  ended(): void;
}

/** Keeps a session open with a ticket's server, for as far as the network lets it. */
export class Sessions {
  #writer: WritableStreamDefaultWriter<Uint8Array> | undefined;
  #pauseMs = firstPauseMs;

  constructor(
    private readonly dial: Dial,
    private readonly ticket: Ticket,
    private readonly listener: Listener,
  ) {}

  /** Opens one session after another, until the signal. It never rejects. */
  async run(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      try {
        await this.#serve(this.#dial(), signal).catch(ignore); // Whatever went wrong, the socket carries on.
      } catch {
        this.#pauseMs = Math.min(this.#pauseMs, longestIdlePauseMs);
      }
      this.#writer = undefined;
      this.listener.ended();
      await sleep(this.#pauseMs, signal);
      this.#pauseMs = Math.min(2 * this.#pauseMs, longestPauseMs);
    }
  }

  /** Without a session, the datagram is lost. */
  send(datagram: Uint8Array): void {
    if ((this.#writer?.desiredSize ?? 0) > -maxWaitingDatagrams) this.#writer?.write(datagram).catch(ignore);
  }

  #dial(): DatagramSession {
    const hashes = this.ticket.certificateHashes.map((hash) => ({
      algorithm: "sha-256",
      value: copyBytes(hash).buffer as ArrayBuffer,
    }));
    return this.dial(this.ticket.url, hashes.length > 0 ? { serverCertificateHashes: hashes } : {});
  }

  async #serve(session: DatagramSession, signal: AbortSignal): Promise<void> {
    const close = () => {
      try {
        session.close();
      } catch {
        // Some browsers throw when it has failed already.
      }
    };
    const work = () => Promise.race([session.closed, this.#exchange(session)]);
    await stoppable(signal, close, work).finally(close);
  }

  async #exchange({ ready, datagrams }: DatagramSession): Promise<void> {
    await ready;
    this.#writer = (datagrams.createWritable?.() ?? datagrams.writable)?.getWriter();
    this.listener.opened();
    const reader = datagrams.readable.getReader();
    for (let next = await reader.read(); !next.done; next = await reader.read()) {
      this.#pauseMs = firstPauseMs;
      this.listener.received(next.value);
    }
  }
}

function ignore(): void {}
