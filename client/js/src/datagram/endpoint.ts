import type { Packet } from "../wire/messages.js";
import { type Chunk, distance, Receiver, Sender } from "./bytes.js";
import { encodeDatagram, parseDatagram, parseTunnelMessage } from "./frames.js";
import { Path } from "./path.js";
import { Tunnel } from "./tunnel.js";

/** The largest send queue that every datagram repeats, and the same after a stall. The tunnel takes more. */
const maxRepeatBytes = 1000;
const maxSmallBytes = 464;
/** The largest send queue that is repeated early on a lossy path. */
const maxHurriedBytes = 256;
const promptAckBytes = 256;

const ackDelayMs = 120;
const repeatDelayMs = 150;
const firstLossyDelayMs = 10;
const nextLossyDelayMs = 40;
const keepaliveDelayMs = 250;

export interface Outlets {
  /** Absent if the tunnel is all that there is. */
  datagram?: (bytes: Uint8Array) => void;
  tunnel(bytes: Uint8Array): void;
}

/** The client's end of a link, as a state machine. It has no sockets or timers, and is told the time. */
export class Endpoint {
  readonly #sender = new Sender();
  readonly #receiver = new Receiver();
  readonly #path = new Path();
  readonly #tunnel: Tunnel;
  #number = 0;
  #acked = 0;
  #grown = false;
  #speakAt = 0;
  #repeatAt = 0;
  #closed = false;
  #malformed = false;
  /** Until the tunnel has delivered something, a datagram could overtake what was sent before the ticket came. */
  #mayOvertake = true;

  constructor(private readonly outlets: Outlets) {
    this.#tunnel = new Tunnel(this.#sender, this.#receiver, (bytes) => outlets.tunnel(bytes));
  }

  get isClosed(): boolean {
    return this.#closed;
  }

  onDatagrams(now: number): boolean {
    return !this.#closed && this.#path.isUsable(now);
  }

  /** Queues a message for `transmit`, unless the link is closed or far behind. */
  push(packet: Packet): boolean {
    if (this.#closed || !this.#sender.push(packet)) return false;
    this.#grown = true;
    return true;
  }

  /** Gives the server's next message, if it has come. It throws on a malformed one. */
  take(): Packet | undefined {
    const packet = this.#receiver.take();
    if (!packet && this.#malformed) throw new RangeError("a tunnel message is malformed");
    return packet;
  }

  receiveDatagram(bytes: Uint8Array, now: number): void {
    const datagram = parseDatagram(bytes);
    if (!datagram) return;
    this.#path.hear(datagram, now);
    this.#accept(datagram.ack, datagram.chunk, now);
  }

  receiveTunnel(bytes: Uint8Array, now: number): void {
    const message = parseTunnelMessage(bytes);
    this.#malformed ||= !message;
    if (!message || this.#malformed) return;
    this.#accept(message.ack, message.chunk, now);
    this.#closed ||= message.closed;
  }

  /** Follows the tunnel's move to another socket. */
  retunnel(): void {
    this.#tunnel.restart();
  }

  sessionOpened(): void {
    this.#speakAt = 0;
  }

  sessionEnded(): void {
    this.#path.lose();
  }

  /** Sends what is due, and gives the time at which to call it again. */
  transmit(now: number): number {
    if (this.#closed) return Infinity;
    this.#path.watchForStall(this.#repeats(now), now);
    const repeats = this.#repeats(now);
    if (repeats && (this.#grown || now >= Math.min(this.#repeatAt, this.#speakAt))) this.#repeat(now);
    else if (this.outlets.datagram && now >= this.#speakAt) this.#speak(undefined, now);
    this.#tunnel.transmit({ bytes: !repeats, acks: !this.#path.works(now) }, now);
    const timers = [...this.#path.timers, ...this.#tunnel.timers, this.#speakAt];
    return Math.min(...timers.filter((at) => at > now), repeats ? this.#repeatAt : Infinity);
  }

  /** Tunnels what is unacknowledged, and sends no more. */
  close(): void {
    if (this.#closed) return;
    this.#closed = true;
    this.#tunnel.farewell();
  }

  /** Whether there is a send queue, and datagrams carry it. */
  #repeats(now: number): boolean {
    const { size } = this.#sender;
    const fits = size > 0 && size <= (this.#path.hasStalled ? maxSmallBytes : maxRepeatBytes);
    return fits && !this.#mayOvertake && this.onDatagrams(now);
  }

  #repeat(now: number): void {
    this.#speak(this.#sender.chunk(0, maxRepeatBytes), now);
    const hurried = this.#grown && this.#sender.size <= maxHurriedBytes;
    const lossyDelayMs = hurried ? firstLossyDelayMs : nextLossyDelayMs;
    this.#repeatAt = now + (this.#path.peerLossy ? lossyDelayMs : repeatDelayMs);
    this.#grown = false;
  }

  #speak(chunk: Chunk | undefined, now: number): void {
    [this.#acked, this.#speakAt] = [this.#receiver.next, now + keepaliveDelayMs];
    const [lossy, echo] = [this.#path.isLossy(now), this.#path.highest];
    this.outlets.datagram?.(encodeDatagram({ number: ++this.#number, lossy, echo, ack: this.#acked, chunk }));
  }

  /** An acknowledgement is owed even for bytes that are not new, since the last may have been lost. */
  #accept(ack: number, chunk: Chunk | undefined, now: number): void {
    const freed = this.#sender.acknowledge(ack);
    if (freed > 0) {
      this.#mayOvertake = false;
      this.#path.moved();
      this.#tunnel.freed(freed);
    }
    if (!chunk?.data.length) return;
    this.#receiver.accept(chunk);
    const prompt = distance(this.#receiver.next, this.#acked) >= promptAckBytes;
    this.#speakAt = Math.min(this.#speakAt, prompt ? now : now + ackDelayMs);
  }
}
