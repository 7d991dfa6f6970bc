import { type WebSocketAdapter, WebSocketAdapterText } from "@heroiclabs/nakama-js";

export interface Conditions {
  readonly delayMs: number;
  readonly jitterMs: number;
}

function dueTime({ delayMs, jitterMs }: Conditions): number {
  return performance.now() + delayMs + (2 * Math.random() - 1) * jitterMs;
}

/** One direction of a slow link. As on TCP, a late message holds up those behind it. */
class DelayLine {
  readonly #waiting: { due: number; deliver: () => void }[] = [];

  add(conditions: Conditions, deliver: () => void): void {
    this.#waiting.push({ due: dueTime(conditions), deliver });
    this.release();
  }

  release(): void {
    while ((this.#waiting[0]?.due ?? Infinity) <= performance.now()) this.#waiting.shift()?.deliver();
  }
}

/** Makes real sockets act like those of a distant player. */
export class Lag {
  readonly #conditions: () => Conditions;
  readonly #up = new DelayLine();
  readonly #down = new DelayLine();
  #datagrams: { due: number; deliver: () => unknown }[] = [];

  constructor(conditions: () => Conditions) {
    this.#conditions = conditions;
  }

  /** Lets through what is due. Call it often: it sets no timers, which a hidden tab would slow down. */
  update(): void {
    this.#up.release();
    this.#down.release();
    this.#releaseDatagrams();
  }

  /** Holds back one datagram, in either direction. Others may overtake it. */
  datagram(deliver: () => unknown): void {
    this.#datagrams.push({ due: dueTime(this.#conditions()), deliver });
    this.#releaseDatagrams();
  }

  #releaseDatagrams(): void {
    const now = performance.now();
    const ready = this.#datagrams.filter(({ due }) => due <= now);
    this.#datagrams = this.#datagrams.filter(({ due }) => due > now);
    // One whose session has ended meanwhile is lost.
    for (const { deliver } of ready)
      Promise.resolve()
        .then(deliver)
        .catch(() => undefined);
  }

  /** The SDK's own adapter, with all that it sends and receives held back. */
  adapter(): WebSocketAdapter {
    const up = (deliver: () => void) => this.#up.add(this.#conditions(), deliver);
    const down = (deliver: () => void) => this.#down.add(this.#conditions(), deliver);

    return new (class extends WebSocketAdapterText {
      override send(message: unknown): void {
        up(() => this.isOpen() && super.send(message));
      }
      override set onMessage(handle: WebSocketAdapter["onMessage"]) {
        super.onMessage = (message) => down(() => handle?.(message));
      }
      // Or it would overtake the last messages.
      override set onClose(handle: WebSocketAdapter["onClose"]) {
        super.onClose = function (event) {
          down(() => handle?.call(this, event));
        };
      }
    })();
  }
}
