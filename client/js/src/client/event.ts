import type { Desync, Turn } from "../wire/douki_pb.js";
import type { ClientMessage, ServerMessage } from "../wire/messages.js";
import type { DoukiError } from "./errors.js";

/** A game's whole state after a turn. Turn 0 has an empty state and means: begin again from Start. */
export interface Snapshot {
  readonly turn: number;
  readonly state: Uint8Array;
}

/**
 * Something that happened in a match. Switch on `type`, and ignore those that you do not know.
 * An event that is named after a message is that message, so a `world` event is a `wire.World`.
 */
export type Event =
  | Exclude<ServerMessage, { type: "turns" | "snapshot" | "probe" }>
  /** Each once and in order. After a snapshot they go on from the snapshot's turn. */
  | ({ type: "turn" } & Turn)
  /** Checked against the hash that a majority or the referee vouched for. */
  | ({ type: "snapshot" } & Snapshot)
  /** The server wants the state of a desync's turn, for `douki desync`. A Runner answers it. */
  | { type: "stateWanted"; turn: number }
  /** `closed` is the last event, and has no error if the match ended in good order. */
  | { type: "status"; state: "connected" | "reconnecting" | "closed"; error?: DoukiError }
  /** A message had to be skipped. The match goes on. */
  | { type: "fault"; error: DoukiError }
  /**
   * An event, a hit or a command that `send` took, and that went down with its connection.
   * It may have arrived all the same if the match has closed, or the seat or the server is a new one.
   */
  | { type: "lost"; message: Extract<ClientMessage, { type: "event" | "hit" | "command" }> }
  /** The match was resumed from a save that lacks so many of this player's answered commands. They do not run again. */
  | { type: "undone"; count: number }
  /** From a Runner only: ops that it has given up on. */
  | { type: "dropped"; ops: Uint8Array[]; error: DoukiError }
  /** From a Runner only: what came of a desync that named this player. */
  | {
      type: "repair";
      /**
       * `repaired`: the game is in step again. `unchanged`: there was no majority, and playing again gave the same
       * state, so the fault is probably another's. `failed`: it still differs from the majority's or the referee's.
       * `unrepairable`: a repair has failed, and the match has no snapshots to skip the fault. Play goes on.
       */
      outcome: "repaired" | "unchanged" | "failed" | "unrepairable";
      desync: Desync;
      /** The state after the desync's turn as this game first had it, if the runner still has it. */
      before?: Uint8Array;
      /** The same state as the repair played it again. It is equal if the fault repeats: `douki desync` shows the right one. */
      after?: Uint8Array;
    };

/** The event of one type. */
export type EventOf<T extends Event["type"]> = Extract<Event, { type: T }>;
