import type { Client as Nakama, Session, WebSocketAdapter } from "@heroiclabs/nakama-js";
import { DoukiError, failure, HTTPError, hasCode, isAnswer, isUnauthorized, Missing } from "./errors.js";
import { Socket } from "./socket.js";
import { within } from "./timers.js";

/** Ends a call to a node that has frozen. */
const callTimeoutMs = 15_000;
/** Bounds a reply; a longer one is an error. */
const maxReplyBytes = 32 << 20;
/** How long before it expires a token is renewed. Nakama's last 60 s by default. */
const renewMarginSec = 15;

/**
 * One user's way to the nodes of a server. It calls with `fetch`, since the SDK's calls cannot be
 * cancelled, leave a timer behind and throw a bare Response.
 */
export class Server {
  readonly #nodes: readonly Nakama[];
  readonly #session: Session;
  readonly #adapter: () => WebSocketAdapter;
  /** Indexes the node to try first. */
  #current = 0;

  constructor(nodes: readonly Nakama[], session: Session, adapter: () => WebSocketAdapter) {
    if (nodes.length === 0) throw new TypeError("no server: give at least one nakama-js Client");
    this.#nodes = nodes;
    this.#session = session;
    this.#adapter = adapter;
  }

  /** Calls as the user, with a new token if the server rejects the first: the two clocks may differ. */
  async call(path: string, body: string | undefined, signal?: AbortSignal): Promise<unknown> {
    const attempt = (token: string) => this.#request(path, () => `Bearer ${token}`, body, signal);
    const token = await this.#token(signal);
    try {
      return await attempt(token);
    } catch (error) {
      if (!isUnauthorized(error)) throw error;
      return attempt(await this.#token(signal, token));
    }
  }

  /** Opens a socket for `use`, on one node after another while `tryNext` accepts the error. */
  async onSocket<T>(
    signal: AbortSignal | undefined,
    use: (socket: Socket) => Promise<T>,
    tryNext: (error: unknown) => boolean,
  ): Promise<T> {
    const token = await this.#token(signal);
    const errors: unknown[] = [];
    for (const node of this.#inTurn()) {
      let socket: Socket | undefined;
      try {
        socket = await Socket.open(this.#adapter(), node, token, signal);
        const result = await use(socket);
        this.#current = this.#nodes.indexOf(node);
        return result;
      } catch (error) {
        socket?.close();
        if (signal?.aborted || !tryNext(error)) throw error;
        errors.push(error);
      }
    }
    const answer = errors.find(isAnswer); // What a node said tells more than another's silence.
    throw hasCode(answer, "gone") && !errors.every(isAnswer) ? new Missing() : (answer ?? errors[0]);
  }

  /** Makes the next node the first to be tried. */
  moveOn(): void {
    this.#current = (this.#current + 1) % this.#nodes.length;
  }

  #inTurn(): Nakama[] {
    return [...this.#nodes.slice(this.#current), ...this.#nodes.slice(0, this.#current)];
  }

  async #token(signal: AbortSignal | undefined, rejected?: string): Promise<string> {
    const session = this.#session;
    const stale = session.token === rejected || session.isexpired(Date.now() / 1000 + renewMarginSec);
    if (stale && session.refresh_token && this.#nodes.every((node) => node.autoRefreshSession)) {
      const body = JSON.stringify({ token: session.refresh_token });
      const authorize = (node: Nakama) => `Basic ${btoa(`${node.serverkey}:`)}`;
      const reply = await this.#request("/v2/account/session/refresh", authorize, body, signal);
      try {
        const renewed = reply as { token: string; refresh_token: string };
        session.update(renewed.token, renewed.refresh_token);
      } catch (error) {
        throw failure("malformed", "renewing the session", error);
      }
    }
    return session.token;
  }

  /** A request that got no answer may still have run, so only the next one goes to another node. */
  async #request(
    path: string,
    authorize: (node: Nakama) => string,
    body?: string,
    signal?: AbortSignal,
  ): Promise<unknown> {
    const node = this.#nodes[this.#current] as Nakama;
    const url = `${node.useSSL ? "https" : "http"}://${node.host}:${node.port}${path}`;
    const headers = { Authorization: authorize(node), "Content-Type": "application/json" };
    const method = body === undefined ? "GET" : "POST";
    try {
      return await within(callTimeoutMs, signal, async (signal) =>
        readReply(await fetch(url, { method, headers, body, signal })),
      );
    } catch (error) {
      signal?.throwIfAborted();
      if (!isAnswer(error)) this.moveOn();
      throw error instanceof DoukiError ? error : failure("disconnected", `calling ${url}`, error);
    }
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
  const message = typeof reply?.message === "string" ? reply.message : text.trim().slice(0, 200);
  throw new HTTPError(response.status, typeof reply?.code === "number" ? reply.code : 0, message);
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
