import type { Client as Nakama } from "@heroiclabs/nakama-js";
import { grpc, type Judge, repeatable, verdict } from "./answers.js";
import { DoukiError, failure, HTTPError, Missing } from "./errors.js";
import { within } from "./timers.js";

/** Ends a call to a node that has frozen. */
const callTimeoutMs = 15_000;
/** Bounds a reply; a longer one is an error. */
const maxReplyBytes = 32 << 20;

/** Where one server is. */
export type Node = Pick<Nakama, "host" | "port" | "useSSL">;

/** One call of the HTTP API. With no body it is a GET. */
export interface Request {
  readonly path: string;
  readonly body?: string;
}

export function basic(key: string): string {
  return `Basic ${btoa(`${key}:`)}`;
}

/** Servers that share one database. It keeps to one for as long as that answers. */
export class Nodes<N extends Node> {
  #current = 0;

  constructor(readonly all: readonly N[]) {
    if (all.length === 0) throw new TypeError("no server: give at least one nakama-js Client");
  }

  /**
   * Gives each node at most one attempt, until one succeeds or its failure is final.
   * It throws `Missing` if some lack what was asked for, and the others are silent.
   */
  async try<T>(attempt: (node: N) => Promise<T>, judge: Judge, signal?: AbortSignal): Promise<T> {
    const failures: { index: number; error: unknown; verdict: number }[] = [];
    const first = this.#current;
    for (let i = 0; i < this.all.length && failures.at(-1)?.verdict !== verdict.final; i++) {
      const index = (first + i) % this.all.length;
      try {
        const result = await attempt(this.all[index] as N);
        this.#current = index;
        return result;
      } catch (error) {
        if (signal?.aborted) throw error;
        failures.push({ index, error, verdict: judge(error) });
      }
    }
    const best = failures.reduce((a, b) => (b.verdict > a.verdict ? b : a));
    // A request that may have run there is not repeated, but the next need not try that node.
    const unreachable = best.verdict === verdict.final && isUnanswered(best.error);
    this.#current = (best.index + Number(unreachable)) % this.all.length;
    const unheard = failures.some((other) => other.verdict === verdict.silent);
    throw best.verdict === verdict.notHere && unheard ? new Missing() : best.error;
  }
}

function isUnanswered(error: unknown): boolean {
  if (error instanceof HTTPError) return repeatable(error) === verdict.silent;
  return error instanceof DoukiError && error.code === "disconnected";
}

/** Calls with `fetch`, since the SDK's calls cannot be cancelled, leave a timer behind and throw a bare Response. */
export async function callAt(
  node: Node,
  authorization: string,
  { path, body }: Request,
  signal?: AbortSignal,
): Promise<unknown> {
  const url = `${node.useSSL ? "https" : "http"}://${node.host}:${node.port}${path}`;
  const method = body === undefined ? "GET" : "POST";
  const headers = { Authorization: authorization, "Content-Type": "application/json" };
  try {
    return await within(callTimeoutMs, signal, async (signal) =>
      readReply(await fetch(url, { method, headers, body, signal })),
    );
  } catch (error) {
    signal?.throwIfAborted();
    throw error instanceof DoukiError ? error : failure("disconnected", `calling ${url}`, error);
  }
}

async function readReply(response: Response): Promise<unknown> {
  const text = await readText(response);
  let reply: { code?: unknown; message?: unknown } | undefined;
  try {
    reply = text === "" ? undefined : JSON.parse(text);
  } catch (error) {
    if (response.ok) throw failure("malformed", "reading a reply", error);
  }
  if (response.ok) return reply;
  const { code, message } = reply ?? {};
  if (typeof message === "string" && typeof code === "number" && code > 0 && code <= grpc.unauthenticated) {
    throw new HTTPError(response.status, code, message);
  }
  throw new HTTPError(response.status, 0, text.trim().slice(0, 200));
}

async function readText(response: Response): Promise<string> {
  const reader = response.body?.getReader();
  if (!reader) return response.text(); // React Native has no streams.
  const decoder = new TextDecoder();
  let text = "";
  let size = 0;
  for (let part = await reader.read(); !part.done; part = await reader.read()) {
    size += part.value.length;
    if (size > maxReplyBytes) {
      await reader.cancel();
      throw new DoukiError("malformed", `a reply of over ${maxReplyBytes} bytes`);
    }
    text += decoder.decode(part.value, { stream: true });
  }
  return text + decoder.decode();
}
