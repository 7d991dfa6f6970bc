import { DoukiError, failure, HTTPError } from "./errors.js";
import type { Server } from "./server.js";

/** How douki_resume says that a match has ended. */
const grpcFailedPrecondition = 9;

/** Names a match. */
export interface Ref {
  /** Nakama's id, which lasts as long as the server process. */
  readonly id: string;
  /** Douki's, which lasts for ever. Joining does not need it. */
  readonly key: string;
}

/** A payload that is a string goes as it is. */
export function rpc(
  server: Server,
  id: string,
  payload: object | string,
  signal?: AbortSignal,
): Promise<unknown> {
  const body = typeof payload === "string" ? payload : JSON.stringify(payload);
  return server.call(`/v2/rpc/${encodeURIComponent(id)}?unwrap`, body, signal);
}

export async function locate(
  server: Server,
  id: string,
  payload: object | string,
  signal?: AbortSignal,
): Promise<Ref> {
  const reply = (await rpc(server, id, payload, signal)) as { match_id?: unknown; key?: unknown } | undefined;
  if (typeof reply?.match_id !== "string" || typeof reply.key !== "string") {
    throw new DoukiError("malformed", `${id}: the reply names no match`);
  }
  return { id: reply.match_id, key: reply.key };
}

export async function resume(server: Server, key: string, signal?: AbortSignal): Promise<Ref> {
  try {
    return await locate(server, "douki_resume", { key }, signal);
  } catch (error) {
    if (!(error instanceof HTTPError)) throw error;
    if (error.grpcCode === grpcFailedPrecondition) throw failure("ended", "the match has ended", error);
    if (error.status === 403 || error.status === 404) throw failure("gone", "the match is gone", error);
    throw error;
  }
}
