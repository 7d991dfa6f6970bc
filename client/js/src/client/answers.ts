import { Departure, HTTPError, hasCode, JoinError } from "./errors.js";

/** The gRPC codes that decide what a client does. */
export const grpc = {
  notFound: 5,
  permissionDenied: 7,
  resourceExhausted: 8,
  failedPrecondition: 9,
  unavailable: 14,
  unauthenticated: 16,
} as const;

/** What one node's failure means for a request. Of several, the first with the highest verdict is reported. */
export const verdict = {
  /** It could not be reached, or something else answered in its place. */
  silent: 0,
  /** It lacks what was asked for. */
  notHere: 1,
  /** It is full, stopping or cut off from its database. */
  notNow: 2,
  /** No other node may be asked. */
  final: 3,
} as const;

export type Judge = (error: unknown) => (typeof verdict)[keyof typeof verdict];

/** The gRPC code of Nakama's own answer. It is 0 for a proxy's, and for a node that lacks the RPC. */
export function codeOf(error: unknown): number {
  return error instanceof HTTPError && !error.message.startsWith("RPC function not found")
    ? error.grpcCode
    : 0;
}

/** For a request that does no harm if it runs twice. */
export const repeatable: Judge = (error) => {
  const code = codeOf(error);
  if (code === 0) return verdict.silent;
  return code === grpc.unavailable ? verdict.notNow : verdict.final;
};

/** For something that perhaps only one node knows of. */
export const anywhere: Judge = (error) =>
  codeOf(error) === grpc.notFound ? verdict.notHere : repeatable(error);

/** For a request that may go to another node only if it cannot have run. A failed `fetch` does not say. */
export const once: Judge = (error) => {
  const turnedAway = error instanceof HTTPError && [404, 503].includes(error.status);
  return turnedAway && codeOf(error) === 0 ? verdict.silent : verdict.final;
};

/** For a socket. */
export const bySocket: Judge = (error) => {
  if (error instanceof JoinError || error instanceof Departure) return verdict.final;
  if (hasCode(error, "gone")) return verdict.notHere;
  return hasCode(error, "disconnected") ? verdict.silent : verdict.final;
};
