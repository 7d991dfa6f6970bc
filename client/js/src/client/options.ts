import type { Dial } from "../datagram/session.js";

/** How to take part in a match. The default is a player on protobuf who reconnects. */
export interface JoinOptions {
  encoding?: "protobuf" | "json";
  spectator?: boolean;
  /** The first turn that the game lacks; 1 by default. */
  fromTurn?: number;
  /** Asks for the latest agreed state, if there is one, in place of the turns before it. */
  snapshot?: boolean;
  /** How long to keep trying after each loss of the connection, while neither paused nor asleep; 2 minutes by default. 0 is not at all. */
  reconnectForMs?: number;
  /** How long pings may go unanswered before the connection counts as lost; 5 s by default. */
  silenceMs?: number;
  /**
   * Plays by WebTransport whenever the platform, the server and the network allow, and otherwise by
   * WebSocket. A function opens the sessions in place of the platform's `WebTransport`.
   */
  webTransport?: boolean | Dial;
  /** Keeps play off Douki's own WebSocket, so that all of it passes through the adapter. It costs the server more. */
  nakamaSocket?: boolean;
}

/** A timer that is set for longer fires at once. */
const longestTimerMs = 2 ** 31 - 1;

export const defaultSilenceMs = 5000;

export function withDefaults(options: JoinOptions): Required<JoinOptions> {
  const { encoding = "protobuf", spectator = false, snapshot = false, webTransport = false } = options;
  const { fromTurn = 1, reconnectForMs = 120_000, silenceMs = defaultSilenceMs } = options;
  if (encoding !== "protobuf" && encoding !== "json") {
    throw new RangeError(`encoding: "${encoding}" is not an encoding; use "protobuf" or "json"`);
  }
  return {
    encoding,
    spectator,
    snapshot,
    webTransport,
    nakamaSocket: options.nakamaSocket ?? false,
    fromTurn: wholeNumber("fromTurn", fromTurn, 1),
    reconnectForMs: wholeNumber("reconnectForMs", Math.min(reconnectForMs, longestTimerMs), 0),
    silenceMs: wholeNumber("silenceMs", Math.min(silenceMs, longestTimerMs), 1),
  };
}

export function wholeNumber(name: string, value: unknown, least: number): number {
  if (typeof value !== "number" || !Number.isInteger(value) || value < least) {
    throw new RangeError(`${name}: ${value} will not do; give a whole number of at least ${least}`);
  }
  return value;
}
