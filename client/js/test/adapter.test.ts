import { once } from "node:events";
import type { AddressInfo } from "node:net";
import { afterEach, expect, test, vi } from "vitest";
import { WebSocket, WebSocketServer } from "ws";
import { TextAdapter } from "../src/client/adapter.js";

let server: WebSocketServer;

afterEach(() => {
  for (const peer of server.clients) peer.terminate();
  server.close();
  vi.unstubAllGlobals();
});

async function connect(): Promise<[TextAdapter, WebSocket]> {
  vi.stubGlobal("WebSocket", WebSocket);
  server = new WebSocketServer({ host: "127.0.0.1", port: 0 });
  await once(server, "listening");
  const adapter = new TextAdapter();
  adapter.connect("ws://", "127.0.0.1", String((server.address() as AddressInfo).port), false, "token");
  const opened = new Promise((resolve) => {
    adapter.onOpen = resolve;
  });
  const [[peer]] = await Promise.all([once(server, "connection"), opened]);
  return [adapter, peer];
}

test("what was sent before closing arrives, though it had yet to leave", async () => {
  const [adapter, peer] = await connect();
  let last = "";
  peer.on("message", (data) => {
    last = String(data).slice(0, 20);
  });
  adapter.send({ filler: "x".repeat(8 << 20) }); // More than the kernel takes at once.
  adapter.send({ quit: true });
  adapter.close();
  await once(peer, "close");
  expect(last).toBe('{"quit":true}');
});

test("a socket whose peer never says goodbye is cut", async () => {
  const [adapter, peer] = await connect();
  peer.pause();
  const closed = new Promise((resolve) => {
    adapter.onClose = resolve;
  });
  adapter.close();
  expect(await closed).toMatchObject({ code: 1006 });
});
