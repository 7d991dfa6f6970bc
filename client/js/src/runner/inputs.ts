import { refused } from "../client/errors.js";
import type { Refusal, Turn } from "../wire/douki_pb.js";
import type { Head } from "./head.js";
import type { Link } from "./link.js";
import { type OpTracker, opData, opLifeMs } from "./ops.js";
import { maxRoundTripMs, type RoundTrip } from "./roundtrip.js";
import type { Terms } from "./terms.js";

/**
 * How long a strict match may wait before the input that it needs is sent again.
 * During a flood the server does not announce every message that it drops.
 */
const strictResendMs = 1000;
/** The next turn, which would be named anyway, and one more. */
const spareReachTurns = 2;

// Held inputs go out earlier by a turn for each that misses, and later again by a turn after each quiet spell.
const firstMarginTurns = 1;
const maxMarginTurns = 8;
const marginDecayMs = 10_000;

/** Chooses the turn for each input, and sends it until the server has it. */
export class Inputs {
  /** The turns without the held op, from the first that it was asked for up to `#uncounted`. */
  missed = 0;
  #uncounted = 0;
  /** The last turn that `#reach` named. */
  #reached = 0;
  /** `from` is the first turn that was named with it. */
  #margin: { turns: number; at: number; from: number };

  constructor(
    private readonly terms: Terms,
    private readonly head: Head,
    private readonly trip: RoundTrip,
    private readonly ops: OpTracker,
    private readonly held?: (turn: number) => Uint8Array | undefined,
  ) {
    this.#margin = { turns: held ? firstMarginTurns : 0, at: 0, from: 0 };
  }

  /** The first turn that an input sent now should be in time for, and not too early. */
  turnAt(now: number): number {
    const { terms, head, trip } = this;
    // The server may be waiting for this very input, so it may not have moved at all.
    if (terms.strict) return head.turn + Math.min(this.#turnsInFlight(), Math.max(terms.leadTurns, 1));
    return Math.min(
      this.#serverTurn(trip.slow, now) + this.#margin.turns,
      this.#serverTurn(trip.fast, now) + terms.leadTurns,
    );
  }

  /** The last turn for which this player's own inputs are certain. */
  certainAt(now: number): number {
    return this.terms.strict || this.held ? this.ops.named : Math.max(this.ops.named, this.turnAt(now) - 1);
  }

  /** `shown` is the game's turn, which no new input may name. Strict turns do not wait for `idle` inputs. */
  send(link: Link, shown: number, idle: boolean, now: number): void {
    const { terms, head, ops } = this;
    this.#expire(now);
    this.#name(shown, now);
    const flags = terms.strict ? idle && { idle } : this.held && { exact: true };
    for (const input of ops.inputs) {
      const overdue = terms.strict && input.turn === head.turn + 1 && now - input.sentAt >= strictResendMs;
      // One that was turned away must wait until it is surely in reach.
      const inReach = !input.early || input.turn <= head.turn + 1 + terms.leadTurns;
      if (overdue || (input.unsent && inReach && input.turn > head.turn)) {
        // What went from a seat that has since lapsed may yet apply, so the new seat must not repeat it.
        input.slot ??= link.welcome.slot;
        const data = input.slot === link.welcome.slot ? opData(input.ops) : [];
        input.unsent = !link.send({ type: "input", turn: input.turn, ops: data, ...flags });
        input.sentAt = now;
      }
    }
  }

  /** Takes each new turn. */
  settle(turn: Turn, now: number): void {
    const asked = this.ops.find(turn.turn) !== undefined;
    const missedHeld = this.ops.settle(turn, this.held ? 0 : this.terms.lateTurns);
    if (this.#uncounted > 0 && turn.turn >= this.#uncounted) {
      this.#uncounted = turn.turn + 1;
      if (missedHeld || !asked) this.missed++;
    }
    if (missedHeld && !this.terms.strict && turn.turn >= this.#margin.from) {
      this.#margin = {
        turns: Math.min(this.#margin.turns + 1, maxMarginTurns),
        at: now,
        from: this.ops.named + 1,
      };
    }
  }

  /** The connection is new, and the old one may have lost any input. */
  restart(): void {
    for (const input of this.ops.inputs) input.unsent = true;
  }

  refused(refusal: Refusal, catchingUp: boolean, now: number): void {
    const input = this.ops.find(refusal.turn);
    if (refusal.code === "too_late") {
      if (this.terms.strict && refusal.turn >= this.#reached && !catchingUp) this.#reach(refusal.turn, now);
    } else if (input && (refusal.code === "too_early" || refusal.code === "rate_limited")) {
      input.unsent = input.early = true;
    } else if (input && input.ops.length > 0) {
      this.ops.drop(input.ops, () => refused(refusal));
      input.ops = [];
      input.unsent = this.terms.strict;
    }
  }

  /**
   * Names turns far enough ahead for one to be in time, since nobody waits for a strict joiner until then.
   * Pings miss a slow commit and a link that has changed, so the turns named since the late one count too.
   */
  #reach(late: number, now: number): void {
    const { head, ops } = this;
    this.#expire(now);
    const since = Math.max(ops.named - late, 0);
    this.#nameThrough(head.turn, head.turn + Math.max(this.#turnsInFlight(), since + spareReachTurns));
    this.#reached = ops.named;
  }

  /** It goes by turns, so that no op goes stale while the match itself stands still. */
  #expire(now: number): void {
    this.ops.expire(this.head.turn - Math.round(opLifeMs / this.terms.intervalMs), now);
  }

  #name(shown: number, now: number): void {
    const turn = this.turnAt(now);
    if (this.terms.strict) this.#nameThrough(this.head.turn, turn);
    else if (this.held) {
      this.#nameThrough(Math.min(this.#serverTurn(this.trip.fast, now), turn) - 1, turn);
      if (now - this.#margin.at < marginDecayMs) return;
      this.#margin = { ...this.#margin, turns: Math.max(this.#margin.turns - 1, firstMarginTurns), at: now };
    } else if (this.ops.queue.length > 0 && turn > this.ops.named) this.ops.name(Math.max(turn, shown + 1));
  }

  /** The turn that the server will be collecting when a message arrives. */
  #serverTurn(tripMs: number, now: number): number {
    const since = Math.min(now - this.head.at, maxRoundTripMs);
    return this.head.turn + 1 + Math.floor((since + tripMs) / this.terms.intervalMs);
  }

  #turnsInFlight(): number {
    return 1 + Math.floor(this.trip.slow / this.terms.intervalMs);
  }

  /** Leaves no turn after one and up to another without an input. */
  #nameThrough(after: number, last: number): void {
    for (let turn = Math.max(this.ops.named, after) + 1; turn <= last; turn++) {
      if (this.held) this.#uncounted ||= turn;
      this.ops.name(turn, this.held?.(turn));
    }
  }
}
