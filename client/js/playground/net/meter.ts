import type { Event, Match, Traffic } from "douki";

const sampleEveryMs = 1000;
/** With no answer for this long, the server counts as silent. */
const silenceMs = 3000;

/** Measures a match's round trip and traffic. A Runner knows the first too, but not every match has one. */
export class Meter {
  readonly #match: Match;
  #sample = { at: performance.now(), traffic: { sent: 0, received: 0 } };
  #answeredAt = performance.now();
  /** Whether the server answers. If not, there is nothing to measure. */
  live = true;
  roundTripMs?: number;
  /** In bytes of Douki's messages, without Nakama's envelopes. */
  perSecond?: Traffic;

  constructor(match: Match) {
    this.#match = match;
  }

  update(now: number): void {
    if (now - this.#answeredAt > silenceMs) this.live = false;
    const last = this.#sample;
    if (now - last.at < sampleEveryMs) return;
    const { traffic } = this.#match;
    const rate = (way: keyof Traffic) =>
      Math.round((1000 * (traffic[way] - last.traffic[way])) / (now - last.at));
    this.perSecond = { sent: rate("sent"), received: rate("received") };
    this.#sample = { at: now, traffic };
    // Its id is the time, so that an answer counts however late it is.
    this.#match.send({ type: "ping", id: Math.round(now) });
  }

  handle(event: Event, now: number): void {
    if (event.type === "status" || event.type === "pong") {
      this.live = event.type === "pong" || event.state === "connected";
      this.#answeredAt = now;
    }
    if (event.type === "pong") this.roundTripMs = Math.max(0, Math.round(now - event.id - event.heldMs));
  }
}
