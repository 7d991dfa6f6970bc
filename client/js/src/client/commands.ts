import { bytesToHex, randomBytes } from "@noble/hashes/utils.js";
import type { Reply, Welcome } from "../wire/douki_pb.js";
import { commandMemoryMs, maxOpenCommands } from "../wire/limits.js";
import type { ClientMessage } from "../wire/messages.js";
import { DoukiError } from "./errors.js";

/** How long a command waits for its reply before it goes again, since Nakama can drop a message in silence. */
const resendAfterMs = 1000;

/** Why a command has no reply. It has changed nothing, unless `code` is `reply_lost` or `unknown`. */
export class CommandError extends DoukiError {
  override readonly name = "CommandError";
}

interface Open {
  readonly seq: number;
  readonly request: { name?: string; data: Uint8Array };
  resolve(reply: Uint8Array): void;
  reject(error: CommandError): void;
  firstSentAt?: number;
  /** Unset again on each new connection. */
  sentAt?: number | undefined;
}

/**
 * Numbers a player's commands, and holds each until it is answered. It does no I/O.
 * Its times go by the wall clock, which runs on while a device sleeps.
 */
export class Commands {
  /** Under this the match remembers the commands, across connections. */
  readonly token = bytesToHex(randomBytes(16));
  /** The last seq that was given out. */
  #last = 0;
  readonly #open: Open[] = [];
  /** Those up to this one can no longer be undone, or have been. */
  #settled = 0;
  #repliedAt = Number.NEGATIVE_INFINITY;
  /** Why no command can be sent. */
  #barred: string | undefined;

  add(request: Open["request"]): Promise<Uint8Array> {
    return new Promise((resolve, reject) => {
      if (this.#barred) reject(new CommandError("not_run", this.#barred));
      else this.#open.push({ seq: ++this.#last, request, resolve, reject });
    });
  }

  /** Those to send now, in order. */
  due(now: number): ClientMessage[] {
    const answered = this.#answered;
    return this.#open.slice(0, maxOpenCommands).flatMap((open) => {
      const { seq, request, sentAt = Number.NEGATIVE_INFINITY } = open;
      if (seq - answered > maxOpenCommands || Math.abs(now - sentAt) < resendAfterMs) return [];
      open.firstSentAt ??= now;
      open.sentAt = now;
      return [{ type: "command", ...request, seq, answered }];
    });
  }

  /** Hands a reply to its caller. */
  take({ seq, code, error, data }: Reply, now: number): void {
    this.#settleOld(now);
    const open = this.#open.find((open) => open.seq === seq);
    if (!open) return;
    this.#open.splice(this.#open.indexOf(open), 1);
    this.#repliedAt = now;
    if (code === undefined) open.resolve(data);
    else open.reject(new CommandError(code, error));
  }

  /** Has every open command sent again, and counts the answered ones that the match no longer has. */
  welcomed({ lastCommand }: Welcome, now: number): number {
    this.#barred = undefined;
    if (lastCommand === undefined) this.bar("this server does not number commands");
    if (this.#open.some(({ firstSentAt = now }) => now - firstSentAt >= commandMemoryMs))
      this.abandon("the match was out of reach for too long");
    for (const open of this.#open) open.sentAt = undefined;
    this.#settleOld(now);
    const undone = Math.max(0, this.#answered - Math.max(lastCommand ?? 0, this.#settled));
    if (undone > 0) this.#settled = this.#answered;
    return undone;
  }

  /** Fails every open command, and those that follow. */
  bar(why: string): void {
    this.abandon(why);
    this.#barred = why;
  }

  /** Fails every open command. Those up to `taken` may have run. */
  abandon(why: string, taken = this.#last): void {
    for (const { seq, firstSentAt, reject } of this.#open.splice(0))
      reject(new CommandError(firstSentAt !== undefined && seq <= taken ? "unknown" : "not_run", why));
    this.#settled = this.#last;
  }

  /** The seq up to which every command has its outcome. */
  get #answered(): number {
    return (this.#open[0]?.seq ?? this.#last + 1) - 1;
  }

  /** Tells a match that has forgotten old commands from one that has lost them. */
  #settleOld(now: number): void {
    if (now - this.#repliedAt >= commandMemoryMs) this.#settled = this.#answered;
  }
}
