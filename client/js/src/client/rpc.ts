import { type Wall, Walls } from "../walls/walls.js";
import { anywhere, codeOf, grpc, type Judge, repeatable } from "./answers.js";
import { DoukiError, failure } from "./errors.js";
import type { Request } from "./nodes.js";
import type { Server } from "./server.js";

/** Names a match. The Client that got it also remembers which node runs it. */
export interface Ref {
  /** Nakama's id, which lasts as long as the server process. */
  readonly id: string;
  /** Douki's, which lasts for ever. Joining does not need it. */
  readonly key: string;
}

/** One of a user's matches. */
export interface Listing {
  readonly key: string;
  readonly preset: string;
  readonly phase: "lobby" | "running" | "ended";
  /** That of its End, or "". */
  readonly reason: string;
  readonly createdAt: Date;
}

/** A running match that anyone can watch. */
export interface PublicMatch {
  readonly key: string;
  readonly preset: string;
  readonly version: string;
  readonly zone: string;
  readonly tags: Readonly<Record<string, string>>;
  /** Those who are connected. */
  readonly players: number;
  readonly spectators: number;
  readonly createdAt: Date;
}

/** A payload that is a string goes as it is. */
export function rpc(id: string, payload: object | string): Request {
  const body = typeof payload === "string" ? payload : JSON.stringify(payload);
  return { path: `/v2/rpc/${encodeURIComponent(id)}?unwrap`, body };
}

export async function locate(
  server: Server,
  id: string,
  payload: object | string,
  signal?: AbortSignal,
  judge: Judge = repeatable,
): Promise<Ref> {
  return refIn(server, id, await server.call(rpc(id, payload), judge, signal));
}

/** Reads a reply that names a match, and notes its node. */
export function refIn(server: Server, id: string, answer: unknown): Ref {
  const reply = answer as
    | { match_id?: unknown; key?: unknown; address?: unknown; elsewhere?: unknown }
    | undefined;
  if (typeof reply?.match_id !== "string" || typeof reply.key !== "string") {
    throw new DoukiError("malformed", `${id}: the reply names no match`);
  }
  server.homes.note(reply.match_id, reply.address, reply.elsewhere === true);
  return { id: reply.match_id, key: reply.key };
}

export async function resume(server: Server, key: string, signal?: AbortSignal): Promise<Ref> {
  try {
    return await locate(server, "douki_resume", { key, any_node: true }, signal, anywhere);
  } catch (error) {
    const code = codeOf(error);
    if (code === grpc.failedPrecondition) throw failure("ended", "the match has ended", error);
    if (code === grpc.notFound || code === grpc.permissionDenied)
      throw failure("gone", "the match is gone", error);
    throw error;
  }
}

export async function ownMatch(server: Server, signal?: AbortSignal): Promise<Ref | undefined> {
  const reply = await server.call(rpc("douki_rejoin", { any_node: true }), repeatable, signal);
  return (reply as { match_id?: unknown } | undefined)?.match_id
    ? refIn(server, "douki_rejoin", reply)
    : undefined;
}

export async function listPublic(
  server: Server,
  preset: string,
  signal?: AbortSignal,
): Promise<PublicMatch[]> {
  type Reply = { matches?: (Omit<PublicMatch, "createdAt"> & { created_at: string })[] } | undefined;
  const reply = (await server.call(rpc("douki_public", { preset }), repeatable, signal)) as Reply;
  return (reply?.matches ?? []).map(({ created_at: at, ...match }) => ({
    ...match,
    createdAt: new Date(at),
  }));
}

export function watchable(server: Server, key: string, signal?: AbortSignal): Promise<Ref> {
  return locate(server, "douki_watch", { key }, signal).catch((error) => {
    throw codeOf(error) === grpc.notFound ? failure("gone", "the match is gone", error) : error;
  });
}

export async function share(server: Server, key: string, signal?: AbortSignal): Promise<string> {
  const reply = (await server.call(rpc("douki_share", { key }), repeatable, signal)) as
    | { token?: unknown }
    | undefined;
  if (typeof reply?.token !== "string")
    throw new DoukiError("malformed", "douki_share: the reply has no token");
  return reply.token;
}

export async function fetchMap(server: Server, name: string, signal?: AbortSignal): Promise<Walls> {
  const reply = await server.call(rpc("douki_map", { name }), anywhere, signal);
  try {
    return new Walls((reply as { walls: Wall[] }).walls);
  } catch (error) {
    throw failure("malformed", "douki_map", error);
  }
}

export async function* listMatches(server: Server, signal?: AbortSignal): AsyncGenerator<Listing> {
  type Page = { matches?: (Omit<Listing, "createdAt"> & { created_at: string })[]; cursor?: string };
  let cursor = "";
  do {
    const page = (await server.call(rpc("douki_matches", { cursor }), repeatable, signal)) as
      | Page
      | undefined;
    for (const { created_at: at, ...listing } of page?.matches ?? [])
      yield { ...listing, createdAt: new Date(at) };
    cursor = page?.cursor ?? "";
  } while (cursor !== "");
}
