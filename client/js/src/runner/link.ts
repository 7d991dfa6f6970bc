import type { Event } from "../client/event.js";
import type { Welcome } from "../wire/douki_pb.js";
import type { ClientMessage } from "../wire/messages.js";

/** What a `Runner` needs of a `Match`. */
export interface Link {
  readonly welcome: Welcome;
  poll(): Event | undefined;
  send(message: ClientMessage): boolean;
  /** Is given the time at the start of each update, for a link that has no clock of its own. */
  advance?(now: number): void;
}
