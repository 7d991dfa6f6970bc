import { create, toBinary } from "@bufbuild/protobuf";
import { afterEach, beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { DatagramLink, opTicket } from "../src/datagram/link.js";
import type { Dial } from "../src/datagram/session.js";
import { TicketSchema } from "../src/wire/douki_pb.js";

const hex = (bytes: Uint8Array) => Buffer.from(bytes).toString("hex");

let sockets: FakeSocket[] = [];

/** It opens unless its URL says otherwise, and never answers. */
class FakeSocket {
  readonly OPEN = 1;
  readyState = 0;
  readonly sent: string[] = [];
  onopen?: () => void;
  onerror?: () => void;
  onmessage?: (event: { data: ArrayBuffer }) => void;

  constructor(readonly url: string) {
    sockets.push(this);
    queueMicrotask(() => {
      if (url.includes("blocked")) return this.onerror?.();
      this.readyState = this.OPEN;
      this.onopen?.();
    });
  }

  send(frame: Uint8Array): void {
    this.sent.push(hex(frame.subarray(2)));
  }

  close(): void {
    this.readyState = 3;
  }
}

beforeEach(() => {
  sockets = [];
  vi.useFakeTimers();
  vi.stubGlobal("WebSocket", FakeSocket);
});

afterEach(() => {
  vi.useRealTimers();
  vi.unstubAllGlobals();
});

function open(ticket: { url?: string; sockets?: string[] }, dial?: Dial) {
  const written: string[] = [];
  const write = ({ op, data }: { op: number; data: Uint8Array }) => written.push(`${op} ${hex(data)}`) > 0;
  const link = new DatagramLink({ origin: "wss://balancer", write, wake: () => {} }, "protobuf", dial);
  link.claims({ op: opTicket, data: toBinary(TicketSchema, create(TicketSchema, ticket)) });
  onTestFinished(() => link.close());
  return { link, written };
}

const ping = { op: 20, data: Uint8Array.of(8, 1) };
const tunnelledPing = "00000000000000000014020801";

test("play does not wait for Douki's socket, which is sought at each place in turn", async () => {
  const { link, written } = open({ sockets: ["/blocked", "ws://plain", "wss://node/ws/douki", "/spare"] });
  link.send(ping);
  expect([link.onDoukiSocket, written]).toEqual([false, [`21 ${tunnelledPing}`]]);
  await vi.advanceTimersByTimeAsync(0);
  expect(sockets.map(({ url }) => url)).toEqual(["wss://balancer/blocked", "wss://node/ws/douki"]);
  expect([link.onDoukiSocket, sockets[1]?.sent]).toEqual([true, [tunnelledPing]]);
});

test("a socket that falls silent is given up, and Nakama's takes what it swallowed", async () => {
  const { link, written } = open({ sockets: ["/ws/douki"] });
  await vi.advanceTimersByTimeAsync(0);
  sockets[0]?.onmessage?.({ data: new ArrayBuffer(9) });
  await vi.advanceTimersByTimeAsync(60_000);
  expect([link.onDoukiSocket, written]).toEqual([true, []]);
  link.send(ping);
  await vi.advanceTimersByTimeAsync(2000);
  expect([link.onDoukiSocket, written]).toEqual([false, ["23 ", `21 ${tunnelledPing}`]]);
});

test("closing sends the last words by Nakama's socket, and leaves no timer", async () => {
  const { link, written } = open({ sockets: ["/ws/douki"] });
  await vi.advanceTimersByTimeAsync(0);
  link.send(ping);
  link.close();
  await vi.advanceTimersByTimeAsync(0);
  expect(written).toEqual([`21 01${tunnelledPing.slice(2)}`]);
  expect([sockets[0]?.readyState, vi.getTimerCount()]).toEqual([3, 0]);
});

const refused = (): ReturnType<Dial> => {
  const ready = Promise.reject(new Error("blocked"));
  return { ready, closed: ready, datagrams: { readable: new ReadableStream() }, close: () => {} };
};

test("what is blocked is tried ever more rarely", async () => {
  const dial = vi.fn(refused);
  open({ url: "https://node/douki/ticket", sockets: ["/blocked"] }, dial);
  await vi.advanceTimersByTimeAsync(600_000);
  expect([dial.mock.calls.length, sockets.length]).toEqual([12, 15]);
});

test("a Dial that throws is asked again within 4 s", async () => {
  const dial = vi.fn<Dial>(() => {
    throw new Error("switched off");
  });
  open({ url: "https://node/douki/ticket" }, dial);
  await vi.advanceTimersByTimeAsync(60_000);
  dial.mockClear();
  await vi.advanceTimersByTimeAsync(4000);
  expect(dial).toHaveBeenCalledOnce();
});
