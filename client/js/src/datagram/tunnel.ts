import { distance, type Receiver, type Sender } from "./bytes.js";
import { encodeTunnelMessage } from "./frames.js";

/** Within Nakama's 4,096 bytes, even as base64. */
const maxChunkBytes = 2800;
const windowBytes = 32 << 10;
const promptAckBytes = 16 << 10;
const ackDelayMs = 1000;
/** Nakama drops a client's messages when the match's input queue is full. */
const retryDelayMs = 1000;

/** What datagrams cannot do just now, and so falls to the tunnel. */
interface Duty {
  readonly bytes: boolean;
  readonly acks: boolean;
}

/** Carries a stream through a WebSocket: Nakama's, or Douki's own. */
export class Tunnel {
  /** How much of the send queue has been tunnelled. */
  #sent = 0;
  #acked = 0;
  #ackAt = Infinity;
  #retryAt = Infinity;
  /** It has moved to another socket, which has had no message yet. */
  #moved = false;

  constructor(
    private readonly sender: Sender,
    private readonly receiver: Receiver,
    private readonly write: (message: Uint8Array) => void,
  ) {}

  get timers(): number[] {
    return [this.#ackAt, this.#retryAt];
  }

  /** Notes that the send queue has lost its first bytes. */
  freed(count: number): void {
    this.#sent = Math.max(0, this.#sent - count);
    this.#retryAt = Infinity;
  }

  /** What the last socket took may be lost or overtaken, so all that is unacknowledged goes again. */
  restart(): void {
    [this.#sent, this.#retryAt, this.#moved] = [0, Infinity, true];
  }

  transmit(duty: Duty, now: number): void {
    if (now >= this.#retryAt) [this.#sent, this.#retryAt] = [0, Infinity];
    while (duty.bytes && this.#sent < Math.min(this.sender.size, windowBytes))
      this.#send(Math.min(maxChunkBytes, windowBytes - this.#sent), false);
    if (this.#sent > 0) this.#retryAt = Math.min(this.#retryAt, now + retryDelayMs);

    const owed = duty.acks ? distance(this.receiver.next, this.#acked) >>> 0 : 0;
    this.#ackAt = owed === 0 ? Infinity : Math.min(this.#ackAt, now + ackDelayMs);
    if (owed >= promptAckBytes || now >= this.#ackAt || this.#moved) this.#send(0, false);
  }

  /** Sends all that the server may lack. With nothing to add it is silent: Nakama hangs up on one who writes to a match it has left. */
  farewell(): void {
    this.restart();
    while (this.#sent < this.sender.size)
      this.#send(maxChunkBytes, this.sender.size - this.#sent <= maxChunkBytes);
  }

  #send(limit: number, closed: boolean): void {
    const chunk = this.sender.chunk(this.#sent, limit);
    this.#sent += chunk.data.length;
    [this.#acked, this.#ackAt, this.#moved] = [this.receiver.next, Infinity, false];
    this.write(encodeTunnelMessage({ closed, ack: this.#acked, chunk }));
  }
}
