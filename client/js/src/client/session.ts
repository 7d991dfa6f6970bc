import { base64Decode } from "@bufbuild/protobuf/wire";
import type { Client as Nakama, Session } from "@heroiclabs/nakama-js";
import { repeatable } from "./answers.js";
import { failure } from "./errors.js";
import { basic, callAt, Nodes } from "./nodes.js";

interface Claims {
  exp: number;
  uid?: string;
  usn?: string;
  vrs?: object;
}

/** A token's claims are base64url of UTF-8. The SDK reads them as base64 of Latin-1, and throws on many usernames. */
function claimsOf(token: string): Claims {
  return JSON.parse(new TextDecoder().decode(base64Decode(token.split(".")[1] ?? "")));
}

/** Puts new tokens into a session, as its own `update` is meant to. */
export function setTokens(session: Session, token: string, refreshToken: string): void {
  try {
    const { exp, uid, usn, vrs } = claimsOf(token);
    const refresh = refreshToken && {
      refresh_token: refreshToken,
      refresh_expires_at: claimsOf(refreshToken).exp,
    };
    Object.assign(session, { token, expires_at: exp, user_id: uid, username: usn, vars: vrs }, refresh);
  } catch (error) {
    throw failure("malformed", "reading a session token", error);
  }
}

/** Makes a session of its tokens, as `Session.restore` does, but for any username. The SDK's own calls take it too. */
export function sessionOf(token: string, refreshToken = ""): Session {
  const session: Session = {
    token,
    refresh_token: refreshToken,
    created: false,
    created_at: Math.floor(Date.now() / 1000),
    isexpired: (now) => (session.expires_at ?? 0) < now,
    isrefreshexpired: (now) => (session.refresh_expires_at ?? 0) < now,
    update: (token, refreshToken) => setTokens(session, token, refreshToken),
  };
  session.update(token, refreshToken);
  return session;
}

/** Signs in with a device id, and makes the user if it is new. Unlike the SDK's call, it takes any username. */
export async function authenticateDevice(
  nakama: Nakama | readonly Nakama[],
  id: string,
  username = "",
  signal?: AbortSignal,
): Promise<Session> {
  const path = `/v2/account/authenticate/device?${new URLSearchParams({ create: "true", username })}`;
  const attempt = (node: Nakama) =>
    callAt(node, basic(node.serverkey), { path, body: JSON.stringify({ id }) }, signal);
  const reply = (await new Nodes([nakama].flat()).try(attempt, repeatable, signal)) as Tokens | undefined;
  return sessionOf(reply?.token ?? "", reply?.refresh_token);
}

export interface Tokens {
  token?: string;
  refresh_token?: string;
}
