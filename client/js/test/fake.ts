import { create, type MessageInitShape } from "@bufbuild/protobuf";
import { Client as Nakama, Session } from "@heroiclabs/nakama-js";
import { vi } from "vitest";
import { Client, type ClientOptions } from "../src/index.js";
import { encode } from "../src/wire/encoding.js";
import { fromServer } from "../src/wire/messages.js";

interface Sent {
  match_join?: { match_id: string; metadata: Record<string, unknown> };
  match_data_send?: { op_code: number | string; data?: string };
}

export const token = (exp: number) => `header.${btoa(JSON.stringify({ exp }))}.signature`;

/** Stands in for the global WebSocket and fetch, so that the real adapters run above it. */
export class FakeNakama {
  readonly sockets: FakeSocket[] = [];
  readonly session = Session.restore(token(2 ** 32), token(2 ** 32));
  readonly fetch = vi.fn(async (_url: string, _request: RequestInit) =>
    Response.json({ match_id: "first", key: "key" }),
  );
  /** The one match that can be joined. */
  matchId = "first";
  starts = true;
  welcome = { key: "key", slot: 1, label: "{}" };
  /** Answers a join with match data alone, and never with the reply that the SDK would wait for. */
  greet = (socket: FakeSocket, matchId: string) =>
    matchId === this.matchId ? socket.admit() : socket.reject(4, "Match not found");

  constructor() {
    const server = this;
    vi.stubGlobal("fetch", this.fetch);
    vi.stubGlobal(
      "WebSocket",
      class extends FakeSocket {
        constructor(url: string) {
          super(server, url);
        }
      },
    );
  }

  client(options?: ClientOptions, hosts = ["nakama.invalid"]): Client {
    return new Client(
      hosts.map((host) => new Nakama("key", host)),
      this.session,
      options,
    );
  }

  get socket(): FakeSocket {
    const socket = this.sockets.at(-1);
    if (!socket) throw new Error("no socket was opened");
    return socket;
  }
}

export class FakeSocket {
  static readonly OPEN = 1;
  readonly OPEN = 1;
  readyState = 0;
  readonly sent: Sent[] = [];
  onopen?: () => void;
  onclose?: () => void;
  onmessage?: (event: { data: string }) => void;

  constructor(
    private readonly server: FakeNakama,
    readonly url: string,
  ) {
    server.sockets.push(this);
    queueMicrotask(() => {
      if (url.includes("down.invalid")) return this.close();
      this.readyState = this.OPEN;
      this.onopen?.();
    });
  }

  send(frame: string): void {
    const envelope: Sent = JSON.parse(frame);
    this.sent.push(envelope);
    if (envelope.match_join) this.server.greet(this, envelope.match_join.match_id);
  }

  admit(): void {
    this.give("welcome", this.server.welcome);
    if (this.server.starts) this.give("start", { seed: 7 });
  }

  reject(code: number, message: string): void {
    this.frame({ cid: "1", error: { code, message } });
  }

  close(): void {
    this.readyState = 3;
    this.onclose?.();
  }

  frame(envelope: unknown): void {
    this.onmessage?.({ data: JSON.stringify(envelope) });
  }

  give<T extends keyof typeof fromServer>(
    type: T,
    fields: MessageInitShape<(typeof fromServer)[T]["schema"]>,
  ): void {
    const { op, schema } = fromServer[type];
    const data = Buffer.from(encode("protobuf", schema, create(schema, fields))).toString("base64");
    this.frame({ match_data: { op_code: String(op), data: data || undefined } });
  }

  /** The payloads that were sent under an op code. */
  payloads(op: number): number[][] {
    const messages = this.sent.filter((sent) => Number(sent.match_data_send?.op_code) === op);
    return messages.map((sent) => [...Buffer.from(sent.match_data_send?.data ?? "", "base64")]);
  }
}
