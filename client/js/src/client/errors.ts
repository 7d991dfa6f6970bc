import type { Travel } from "../wire/douki_pb.js";

/** Why a call failed, a match closed or ops were dropped. */
export class DoukiError extends Error {
  override readonly name: string = "DoukiError";

  /**
   * `code` is `gone`, `ended`, `closed`, `disconnected`, `malformed`, `unfair_draw`, `nakama`, `http`,
   * `missed`, `expired` or `skipped`, or else the server's own word for a refusal, such as `match_full`.
   */
  constructor(
    readonly code: string,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}

/** A refusal of a call. Its `grpcCode` is 0 if it was a proxy that answered, and not Nakama. */
export class HTTPError extends DoukiError {
  override readonly name = "HTTPError";

  constructor(
    readonly status: number,
    readonly grpcCode: number,
    message: string,
  ) {
    super("http", `${message} (HTTP ${status})`);
  }
}

/** A match's refusal to let the user in. Its `code` is the word that `reason` starts with. */
export class JoinError extends DoukiError {
  override readonly name = "JoinError";

  constructor(readonly reason: string) {
    super(reason.split(/[: ]/, 1).join(), `join refused: ${reason}`);
  }
}

/** A `gone` that may pass: the match may be on a node that did not answer, or be about to be resumed. */
export class Missing extends DoukiError {
  constructor() {
    super("gone", "the match is gone: no node that answers has it");
  }
}

/** The server has stopped a match that can be resumed. */
export class Shutdown extends DoukiError {
  constructor() {
    super("disconnected", "the server is shutting down");
  }
}

/** The player is in another zone. */
export class Departure extends DoukiError {
  constructor(readonly to: Travel) {
    super("disconnected", `the player is in zone "${to.zone}"`);
  }
}

/** Says what was being done when `cause` was thrown. */
export function failure(code: string, doing: string, cause: unknown): DoukiError {
  return new DoukiError(code, `${doing}: ${cause instanceof Error ? cause.message : String(cause)}`, {
    cause,
  });
}

export function refused(refusal: { code: string; message: string }): DoukiError {
  return new DoukiError(refusal.code, `${refusal.code}: ${refusal.message}`, { cause: refusal });
}

export function hasCode(error: unknown, ...codes: string[]): boolean {
  return error instanceof DoukiError && codes.includes(error.code);
}
