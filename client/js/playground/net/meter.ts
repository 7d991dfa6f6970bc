import type { Match, Traffic, wire } from "douki";

const sampleEveryMs = 1000;

/** Measures a match's round trip and traffic. A Runner knows the first too, but not every match has one. */
export class Meter {
  readonly #match: Match;
  #sample = { id: 0, at: performance.now(), traffic: { sent: 0, received: 0 } };
  roundTripMs?: number;
  /** In bytes of Douki's messages, without Nakama's envelopes. */
  perSecond?: Traffic;

  constructor(match: Match) {
    this.#match = match;
  }

  update(now: number): void {
    const last = this.#sample;
    if (now - last.at < sampleEveryMs) return;
    const { traffic } = this.#match;
    const rate = (way: keyof Traffic) =>
      Math.round((1000 * (traffic[way] - last.traffic[way])) / (now - last.at));
    this.perSecond = { sent: rate("sent"), received: rate("received") };
    this.#sample = { id: last.id + 1, at: now, traffic };
    this.#match.send({ type: "ping", id: this.#sample.id });
  }

  pong({ id, heldMs }: wire.Pong, now: number): void {
    if (id === this.#sample.id) this.roundTripMs = Math.max(0, Math.round(now - this.#sample.at - heldMs));
  }
}
