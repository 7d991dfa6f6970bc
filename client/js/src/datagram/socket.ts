import { sleep, stoppable, within } from "../client/timers.js";
import { hasStreamBytes } from "./frames.js";

const handshakeTimeoutMs = 5000;
/** A socket is given up when it has brought nothing for so many checks since bytes were sent on it. */
const checkIntervalMs = 500;
const stallChecks = 4;
/** How long datagrams must have failed, from the start or lately, for a socket to be opened. */
const datagramsHeadStartMs = 1000;
/** The pause after a round of attempts doubles from the first to the longest, until a socket lasts. */
const firstPauseMs = 1000;
const longestPauseMs = 60_000;
const steadyAfterMs = 10_000;
const clockBytes = 2;

interface Listener {
  /** Whether datagrams carry the play. It is absent if the link has none. */
  onDatagrams?: () => boolean;
  opened(): void;
  received(message: Uint8Array): void;
  ended(): void;
}

/** Whether the platform can open Douki's socket. Some have only an adapter for Nakama's. */
export const hasWebSocket = (): boolean => typeof WebSocket !== "undefined";

/** Keeps Douki's socket open for a tunnel, whenever there are no datagrams to do better. */
export class DoukiSocket {
  #socket: WebSocket | undefined;
  /** For how many checks an answer has been owed. Counting them keeps a page that was asleep from blaming the network. */
  #unanswered: number | undefined;
  #isFirstRound = true;

  constructor(
    private readonly urls: readonly string[],
    private readonly listener: Listener,
  ) {}

  get isOpen(): boolean {
    return this.#socket !== undefined;
  }

  /** Whether it was opened along with Nakama's. While it lives, the network has not changed, so that one needs no pings. */
  get vouchesForNakama(): boolean {
    return this.isOpen && this.#isFirstRound && !this.listener.onDatagrams;
  }

  /** Opens one socket after another, until the signal. It never rejects. */
  async run(signal: AbortSignal): Promise<void> {
    const { onDatagrams } = this.listener;
    for (let pauseMs = firstPauseMs; !signal.aborted; pauseMs = Math.min(2 * pauseMs, longestPauseMs)) {
      if (onDatagrams) {
        do await sleep(datagramsHeadStartMs, signal);
        while (!signal.aborted && onDatagrams());
      }
      for (const url of this.urls) {
        const lastedMs = await this.#serve(url, signal).catch(() => undefined);
        if (lastedMs === undefined) continue;
        if (lastedMs >= steadyAfterMs) pauseMs = firstPauseMs;
        break;
      }
      this.#isFirstRound = false;
      await sleep(pauseMs, signal);
    }
  }

  /** Says whether a socket was open to take the tunnel message. */
  send(message: Uint8Array): boolean {
    if (!this.#socket) return false;
    const frame = new Uint8Array(clockBytes + message.length);
    new DataView(frame.buffer).setUint16(0, performance.now());
    frame.set(message, clockBytes);
    if (hasStreamBytes(message)) this.#unanswered ??= 0;
    if (this.#socket.readyState === this.#socket.OPEN) this.#socket.send(frame);
    return true;
  }

  /** Gives how long the socket was open, if it opened. */
  async #serve(url: string, signal: AbortSignal): Promise<number | undefined> {
    signal.throwIfAborted();
    const socket: WebSocket & { terminate?(): void } = new WebSocket(url);
    socket.binaryType = "arraybuffer";
    let end = () => {};
    const ended = new Promise<false>((resolve) => {
      end = () => {
        this.#socket = undefined;
        resolve(false);
      };
    });
    const opened = new Promise<true>((resolve) => {
      socket.onopen = () => resolve(true);
    });
    socket.onclose = socket.onerror = end;
    socket.onmessage = ({ data }) => {
      this.#unanswered = undefined;
      if (data instanceof ArrayBuffer) this.listener.received(new Uint8Array(data));
    };
    try {
      const handshake = (limit: AbortSignal) => stoppable(limit, end, () => Promise.race([ended, opened]));
      if (!(await within(handshakeTimeoutMs, signal, handshake))) return undefined;
      const began = performance.now();
      await stoppable(signal, end, () => this.#carry(socket, ended, end));
      return performance.now() - began;
    } finally {
      socket.onmessage = null;
      socket.onclose = socket.onerror = () => {}; // The "ws" package throws an error that nobody hears.
      // Nothing is lost with it, so the "ws" package need not keep Node alive for a goodbye.
      if (socket.terminate) socket.terminate();
      else socket.close();
    }
  }

  async #carry(socket: WebSocket, ended: Promise<unknown>, end: () => void): Promise<void> {
    [this.#socket, this.#unanswered] = [socket, 0]; // The server answers the first message, whatever it holds.
    const timer = setInterval(() => {
      if (this.#unanswered !== undefined && ++this.#unanswered >= stallChecks) end();
    }, checkIntervalMs);
    this.listener.opened();
    await ended;
    clearInterval(timer);
    this.#socket = undefined;
    this.listener.ended();
  }
}
