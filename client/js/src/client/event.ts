import type { Turn } from "../wire/douki_pb.js";
import type { ServerMessage } from "../wire/messages.js";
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
  | Exclude<ServerMessage, { type: "turns" | "snapshot" }>
  /** Each once and in order. After a snapshot they go on from the snapshot's turn. */
  | ({ type: "turn" } & Turn)
  /** Checked against the hash that a majority vouched for. */
  | ({ type: "snapshot" } & Snapshot)
  /** `closed` is the last event, and has no error if the match ended in good order. */
  | { type: "status"; state: "connected" | "reconnecting" | "closed"; error?: DoukiError }
  /** A message had to be skipped. The match goes on. */
  | { type: "fault"; error: DoukiError }
  /** From a Runner only: ops that it has given up on. */
  | { type: "dropped"; ops: Uint8Array[]; error: DoukiError };

/** The event of one type. */
export type EventOf<T extends Event["type"]> = Extract<Event, { type: T }>;
