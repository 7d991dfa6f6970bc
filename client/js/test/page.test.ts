import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { FakeNakama } from "./fake.js";

const opPause = 18;
let page: EventTarget & { visibilityState: string };
let connection: EventTarget & { type: string };
let tab: EventTarget;
let server: FakeNakama;

beforeEach(() => {
  vi.useFakeTimers();
  page = Object.assign(new EventTarget(), { visibilityState: "visible" });
  connection = Object.assign(new EventTarget(), { type: "wifi" });
  tab = new EventTarget();
  vi.stubGlobal("document", page);
  vi.stubGlobal("navigator", { connection });
  vi.stubGlobal("addEventListener", tab.addEventListener.bind(tab));
  server = new FakeNakama();
});

afterEach(() => vi.unstubAllGlobals());

function show(visibilityState: string): void {
  page.visibilityState = visibilityState;
  page.dispatchEvent(new Event("visibilitychange"));
}

const pauses = () => server.socket.payloads(opPause).map((payload) => payload.length > 0);

test("a client is paused while either its page or the game says so", async () => {
  page.visibilityState = "hidden";
  const client = server.client();
  const match = await client.join({ id: "first" });
  client.setPaused(true);
  show("visible");
  expect(pauses()).toEqual([true]);
  client.setPaused(false);
  page.dispatchEvent(new Event("freeze"));
  page.dispatchEvent(new Event("resume"));
  expect(pauses()).toEqual([true, false, true, false]);
  match.close();
});

test("a bot plays on in a hidden tab, until that is frozen", async () => {
  const client = server.client({ pauseWhenHidden: false });
  const match = await client.join({ id: "first" });
  show("hidden");
  expect(pauses()).toEqual([]);
  page.dispatchEvent(new Event("freeze"));
  expect(pauses()).toEqual([true]);
  match.close();
});

test("a new network gets a new socket, and a new estimate of its speed does not", async () => {
  const match = await server.client().join({ id: "first" });
  const socketsAfter = async (target: EventTarget, name: string) => {
    target.dispatchEvent(new Event(name));
    await vi.advanceTimersByTimeAsync(0);
    return server.sockets.length;
  };
  expect(await socketsAfter(connection, "change")).toBe(1);
  connection.type = "cellular";
  expect(await socketsAfter(connection, "change")).toBe(2);
  expect(await socketsAfter(tab, "online")).toBe(3);
  match.close();
});

test("a wait in the queue rests when its tab is hidden, and then goes on there for however long", async () => {
  const calls: string[] = [];
  let answer: object | undefined = { ticket: "t" };
  server.fetch.mockImplementation(async (_url, { body }) => {
    calls.push(JSON.parse(String(body)).pause ? "pause" : "ask");
    if (!answer) throw new TypeError("fetch failed");
    const reply = Response.json(answer);
    answer = undefined;
    return reply;
  });
  const found = server.client().queue({ preset: "duel" });
  await vi.advanceTimersByTimeAsync(0);
  show("hidden");
  await vi.advanceTimersByTimeAsync(4000);
  expect(calls).toEqual(["ask", "ask", "pause"]);
  await vi.advanceTimersByTimeAsync(300_000);
  answer = { match_id: "first", key: "key" };
  await vi.advanceTimersByTimeAsync(2000);
  expect(await found).toEqual({ id: "first", key: "key" });
  expect(vi.getTimerCount()).toBe(0);
});
