import type { Snapshot } from "../client/event.js";
import type { Turn } from "../wire/douki_pb.js";

/** Tunes a `Runner`. The default plays confirmed turns only. */
export interface RunnerOptions {
  /**
   * How many turns, up to 120, the game may be shown ahead of the server's, so that the player's own
   * ops take effect at once. Give it the longest round trip to hide, in turns.
   */
  rollback?: number;
  /**
   * Guesses that the others do again what they did in the last confirmed turn, which suits ops that
   * stand for held keys. Otherwise the guess is that they do nothing.
   */
  repeatOps?: boolean;
  /** Limits the confirmed turns that one `update` plays; 32 by default. */
  stepsPerUpdate?: number;
  /** The state to begin from, for a match joined with `fromTurn` set to the turn after it. */
  from?: Snapshot;
  /**
   * Is given the state after each confirmed turn, and again if a repair changes that state.
   * With rollback, decide the result here and not in `step`. It must not change `state`.
   */
  confirmed?: (turn: Turn, state: Uint8Array) => void;
  /**
   * Is asked once for each turn's op, such as the buttons that are held, and may give none.
   * The op is in that turn or, if it arrives too late, in none. Queued ops follow it.
   */
  input?: (turn: number) => Uint8Array | undefined;
}

/** A `Runner`'s position, for a status line or a loading bar. */
export interface Progress {
  /** The last of the server's turns that the game has played. */
  readonly confirmed: number;
  /** The game's turn: `confirmed`, or later with rollback. */
  readonly shown: number;
  /** Turns that have gone out and are still to be played. */
  readonly behind: number;
  /** Wrong guesses so far. */
  readonly rollbacks: number;
  /** Smoothed, and without the server's own wait. */
  readonly roundTripMs: number;
  /** Turns that went out without the held input, because it was late or no update came in time to ask for it. */
  readonly missedInputs: number;
}
