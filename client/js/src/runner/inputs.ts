import { refused } from "../client/errors.js";
import type { Refusal } from "../wire/douki_pb.js";
import type { Head } from "./head.js";
import type { Link } from "./link.js";
import { type Outbox, opData } from "./outbox.js";
import { maxRoundTripMs, type RoundTrip } from "./roundtrip.js";
import type { Terms } from "./terms.js";

/**
 * How long a strict match may wait before the input that it needs is sent again.
 * During a flood the server does not announce every message that it drops.
 */
const strictResendMs = 1000;

/** Chooses the turn for each input, and sends it until the server has it. */
export class Inputs {
  /** The last turn named beyond lead_turns. */
  #reached = 0;

  constructor(
    private readonly terms: Terms,
    private readonly head: Head,
    private readonly trip: RoundTrip,
    private readonly outbox: Outbox,
  ) {}

  /** The first turn that an input sent now should be in time for, and not too early. */
  turnAt(now: number): number {
    const { terms, head, trip } = this;
    // The server may be waiting for this very input, so it may not have moved at all.
    if (terms.strict) return head.turn + Math.min(this.#turnsInFlight(), Math.max(terms.leadTurns, 1));
    const since = Math.min(now - head.at, maxRoundTripMs);
    const serverTurn = (tripMs: number) => head.turn + 1 + Math.floor((since + tripMs) / terms.intervalMs);
    return Math.min(serverTurn(trip.slow), serverTurn(trip.fast) + terms.leadTurns);
  }

  /** The last turn for which this player's own inputs are certain. */
  certainAt(now: number): number {
    return this.terms.strict ? this.outbox.named : Math.max(this.outbox.named, this.turnAt(now) - 1);
  }

  /** `shown` is the game's turn, which no new input may name. */
  send(link: Link, shown: number, now: number): void {
    const { terms, head, outbox } = this;
    const turn = this.turnAt(now);
    if (terms.strict) this.#nameThrough(turn);
    else if (outbox.queue.length > 0 && turn > outbox.named) outbox.name(Math.max(turn, shown + 1));
    for (const input of outbox.inputs) {
      const overdue = terms.strict && input.turn === head.turn + 1 && now - input.sentAt >= strictResendMs;
      // One that was turned away must wait until it is surely in reach.
      const inReach = !input.early || input.turn <= head.turn + 1 + terms.leadTurns;
      if (overdue || (input.unsent && inReach && input.turn > head.turn)) {
        // What went from a seat that has since lapsed may yet apply, so the new seat must not repeat it.
        input.slot ??= link.welcome.slot;
        const ops = input.slot === link.welcome.slot ? opData(input.ops) : [];
        input.unsent = !link.send({ type: "input", turn: input.turn, ops });
        input.sentAt = now;
      }
    }
  }

  /** The connection is new, and the old one may have lost any input. */
  restart(): void {
    for (const input of this.outbox.inputs) input.unsent = true;
  }

  refused(refusal: Refusal, catchingUp: boolean): void {
    const input = this.outbox.find(refusal.turn);
    if (refusal.code === "too_late") {
      // Nobody waits for a strict joiner until one input is in time, which on a slow link means
      // reaching further than lead_turns, once.
      if (!this.terms.strict || refusal.turn <= this.#reached || catchingUp) return;
      this.#nameThrough(this.head.turn + this.#turnsInFlight());
      this.#reached = this.outbox.named;
    } else if (input && (refusal.code === "too_early" || refusal.code === "rate_limited")) {
      input.unsent = input.early = true;
    } else if (input && input.ops.length > 0) {
      this.outbox.drop(input.ops, () => refused(refusal));
      input.ops = [];
      input.unsent = this.terms.strict;
    }
  }

  #turnsInFlight(): number {
    return 1 + Math.floor(this.trip.slow / this.terms.intervalMs);
  }

  /** Leaves no turn without an input, as a strict match needs. */
  #nameThrough(last: number): void {
    for (let turn = Math.max(this.outbox.named, this.head.turn) + 1; turn <= last; turn++)
      this.outbox.name(turn);
  }
}
