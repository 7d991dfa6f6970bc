import { fromBinary } from "@bufbuild/protobuf";
import { WebSocketAdapterText } from "@heroiclabs/nakama-js";
import { afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import { maxQueuedEvents } from "../src/client/line.js";
import { type ClientOptions, type Event, type JoinOptions, type Match, play, wire } from "../src/index.js";
import { FakeNakama, token } from "./fake.js";

let server: FakeNakama;
let joined: Match[];

beforeEach(() => {
  vi.useFakeTimers();
  server = new FakeNakama();
  joined = [];
});

// Whatever a test did, closing leaves no timer and no socket.
afterEach(async () => {
  for (const match of joined) match.close();
  await pass(0);
  expect(vi.getTimerCount()).toBe(0);
  expect(server.sockets.filter((socket) => socket.readyState !== 3)).toEqual([]);
  vi.unstubAllGlobals();
});

const pass = (ms: number) => vi.advanceTimersByTimeAsync(ms);
const turnsUpTo = (last: number) => Array.from({ length: last }, (_, i) => ({ turn: i + 1 }));
const refusal = (status: number, code: number) => Response.json({ code, message: "no" }, { status });

async function join(options?: JoinOptions, clientOptions?: ClientOptions): Promise<Match> {
  const match = await server.client(clientOptions).join({ id: "first" }, options);
  joined.push(match);
  return match;
}

async function taken(match: Match): Promise<Event[]> {
  await pass(0);
  const events: Event[] = [];
  for (let event = match.poll(); event; event = match.poll()) events.push(event);
  return events;
}

const names = (events: Event[]) =>
  events.map((event) => (event.type === "status" ? event.state : event.type));

describe.each([
  ["the default adapter", {}],
  ["the SDK's adapter", { adapter: () => new WebSocketAdapterText() }],
])("on %s", (_, adapter) => {
  test("data that comes before the join resolves is kept", async () => {
    expect(names(await taken(await join({}, adapter)))).toEqual(["welcome", "start"]);
  });

  test("a view of an array goes without the rest of its buffer, and a string as UTF-8", async () => {
    const match = await join({}, adapter);
    match.sendRaw(50, Buffer.from([1, 2, 3, 4]).subarray(1, 3));
    match.sendRaw(50, "é同");
    expect(server.socket.payloads(50)).toEqual([[2, 3], [...Buffer.from("é同")]]);
    expect(match.traffic.sent).toBe(7);
  });

  test("an empty payload is an empty message, and op code 0 and unknown ones are skipped", async () => {
    const match = await join({}, adapter);
    for (const match_data of [{}, { op_code: "177", data: "AAAA" }]) server.socket.frame({ match_data });
    server.socket.give("pong", {});
    expect((await taken(match)).slice(2)).toMatchObject([{ type: "pong", id: 0 }]);
  });

  test("a probe is sent back, and the game does not see it", async () => {
    const match = await join({}, adapter);
    server.socket.give("probe", { id: 7 });
    expect((await taken(match)).slice(2)).toEqual([]);
    expect(server.socket.payloads(22)).toEqual([[8, 7]]);
  });

  test("join metadata is all strings", async () => {
    await join({ fromTurn: 41, spectator: true, snapshot: true }, adapter);
    const metadata = {
      encoding: "protobuf",
      from_turn: "41",
      acks: "true",
      packed: "true",
      frame_kb: "256",
      batch: "true",
      commands: expect.stringMatching(/^\w{32}$/),
      deltas: "true",
      probes: "true",
      desyncs: "true",
      websocket: "true",
      role: "spectator",
      snapshot: "true",
    };
    expect(server.socket.sent[0]?.match_join?.metadata).toEqual(metadata);
  });

  test("a reconnect goes on from the next turn, and repeats what must not be lost", async () => {
    const match = await join({}, adapter);
    server.socket.give("turns", { turns: turnsUpTo(2) });
    await pass(0);
    match.drop();
    expect([match.send({ type: "move" }), match.send({ type: "draw", id: 1, bound: 6 })]).toEqual([
      false,
      true,
    ]);
    await pass(100);
    server.socket.give("turns", { turns: turnsUpTo(3) });
    expect(names(await taken(match)).slice(2)).toEqual(["turn", "turn", "reconnecting", "connected", "turn"]);
    expect(server.socket.sent[0]?.match_join?.metadata.from_turn).toBe("3");
    expect(server.socket.payloads(6)).toHaveLength(1);
  });
});

test("bytes that arrive at an offset in a buffer reach the game in one of their own", async () => {
  const adapter = new WebSocketAdapterText();
  const data = Uint8Array.of(9, 9, 0x12, 2, 5, 6, 9).subarray(2, 6);
  // The adapter's getter gives its own wrapper, so the handler is caught as it is set.
  const setter = vi.spyOn(adapter, "onMessage", "set");
  const match = await join({}, { adapter: () => adapter });
  setter.mock.calls[0]?.[0]?.({ match_data: { op_code: 112, data } });
  expect(new Uint8Array((await match.waitFor("event")).data.buffer)).toEqual(Uint8Array.of(5, 6));
});

test("a batch reaches the game as the messages that it stands for", async () => {
  const match = await join();
  const events = [{ entity: 1 }, { entity: 2 }];
  server.socket.give("world", {
    entered: [{ id: 1 }],
    events,
    verdicts: [{ id: 8 }, { id: 9 }],
    verdictPlaces: [1, 2],
  });
  server.socket.give("world", { events });
  const heard = (await taken(match)).slice(2);
  expect(names(heard)).toEqual(["world", "event", "verdict", "event", "verdict", "event", "event"]);
  expect(heard[0]).toMatchObject({ events: [], verdicts: [] });
});

test("frames that make no sense are faults or are skipped", async () => {
  const match = await join();
  server.socket.onmessage?.({ data: "{not json" });
  for (const frame of [7, { match_data: 7 }, { match_data: { op_code: "103", data: "////" } }])
    server.socket.frame(frame);
  server.socket.give("pong", { id: 1 });
  expect(names(await taken(match)).slice(2)).toEqual(["fault", "fault", "pong"]);
});

test("a mistake by the game is named, and nothing is sent", async () => {
  await expect(join({ fromTurn: 1.5 })).rejects.toThrow("fromTurn");
  const match = await join();
  expect(() => match.send({ type: "move", x: 0.5 })).toThrow(/Move\.x/);
  expect(() => match.send({ type: "result", data: new Uint8Array(4000) })).toThrow("limit of 2900");
  expect(server.socket.sent).toHaveLength(1);
  vi.stubGlobal("WebSocket", undefined);
  await expect(join()).rejects.toThrow("Node 20");
});

test("a failed RPC is an Error with the server's words", async () => {
  server.fetch.mockResolvedValue(refusal(400, 3));
  await expect(server.client().create()).rejects.toMatchObject({
    name: "HTTPError",
    status: 400,
    message: "no (HTTP 400)",
  });
});

test("a reply that is too long is cut off", async () => {
  const cancel = vi.fn();
  let megabytes = 0;
  const pull = (body: ReadableStreamDefaultController) =>
    megabytes++ < 40 ? body.enqueue(new Uint8Array(1 << 20)) : body.close();
  server.fetch.mockResolvedValue(new Response(new ReadableStream({ pull, cancel })));
  await expect(server.client().create()).rejects.toThrow("a reply of over");
  expect(cancel).toHaveBeenCalled();
});

test("a replay that never moves on is an error", async () => {
  server.fetch.mockResolvedValue(Response.json({ label: "{}", turns: [], cursor: "1" }));
  await expect(play(server.client().replayPages("key"))).rejects.toThrow("empty page");
});

test("a rejected token is renewed in the game's own session", async () => {
  const renewed = token(2 ** 33);
  server.fetch
    .mockResolvedValueOnce(refusal(401, 16))
    .mockResolvedValueOnce(Response.json({ token: renewed }));
  await server.client().find();
  expect(server.session.token).toBe(renewed);
  expect(server.fetch.mock.lastCall?.[1].headers).toMatchObject({ Authorization: `Bearer ${renewed}` });
});

test("a join moves on from a node that is down", async () => {
  joined.push(await server.client({}, ["down.invalid", "up.invalid"]).join({ id: "first" }));
  expect(server.socket.url).toContain("up.invalid");
});

const payloads = () => server.fetch.mock.calls.map(([, { body }]) => JSON.parse(String(body)));

test("aborting leaves the queue", async () => {
  const leaving = new AbortController();
  server.fetch.mockResolvedValueOnce(Response.json({ ticket: "ab" }));
  const onWaiting = () => leaving.abort(new Error("bored"));
  await expect(server.client().queue({ preset: "rts", onWaiting }, leaving.signal)).rejects.toThrow("bored");
  await pass(0);
  expect(payloads()).toEqual([{ preset: "rts" }, { ticket: "ab", leave: true }]);
});

test("a wait in the queue keeps its ticket through an outage", async () => {
  server.fetch.mockResolvedValueOnce(Response.json({ ticket: "ab" }));
  for (let i = 0; i < 5; i++) server.fetch.mockRejectedValueOnce(new TypeError("fetch failed"));
  const waiting = server.client({}, ["one.invalid", "two.invalid"]).queue({ preset: "rts" });
  await pass(5000);
  expect(await waiting).toEqual({ id: "first", key: "key" });
  expect(payloads().at(-1)).toEqual({ preset: "rts", ticket: "ab" });
});

test("a stick that sends on every frame stays in the limit, and ends where it stopped", async () => {
  const match = await join();
  for (let seq = 1; seq <= 600; seq++) {
    match.send({ type: "steer", seq, dx: 600 - seq });
    await pass(1000 / 300);
  }
  await pass(100);
  const steers = server.socket.payloads(11);
  expect(steers.length).toBeLessThan(200);
  expect(fromBinary(wire.SteerSchema, Uint8Array.from(steers.at(-1) ?? []))).toMatchObject({
    seq: 600,
    dx: 0,
  });
});

test("a ready is repeated until the lobby shows it, and a result until the end", async () => {
  server.starts = false;
  const match = await join();
  match.send({ type: "ready" });
  await pass(2100);
  server.socket.give("lobby", { players: [{ slot: 1, ready: true }] });
  await pass(2000);
  expect(server.socket.payloads(2)).toHaveLength(3);
  server.socket.give("start", {});
  match.send({ type: "result" });
  await pass(2000);
  expect(server.socket.payloads(5)).toHaveLength(3);
});

describe("after losing its connection, a match", () => {
  test("notices silence", async () => {
    const match = await join();
    await pass(6100);
    expect(server.sockets[0]?.payloads(20)).toHaveLength(4);
    expect(names(await taken(match)).slice(2)).toEqual(["reconnecting", "connected"]);
  });

  test("can be closed while it waits", async () => {
    const match = await join();
    match.drop();
    await pass(10);
    match.close();
    expect(names(await taken(match)).slice(2)).toEqual(["reconnecting", "closed"]);
    expect(match.send({ type: "ready" })).toBe(false);
  });
});

test("a batch is acknowledged only once the game has taken it", async () => {
  const match = await join();
  server.socket.give("turns", { turns: turnsUpTo(1000), behind: 5 });
  await pass(0);
  expect(server.socket.payloads(7)).toHaveLength(0);
  await taken(match);
  await pass(0);
  expect(server.socket.payloads(7)).toHaveLength(1);
});

test("a game that takes no events is out of the match until it does, and misses none", async () => {
  const match = await join();
  server.socket.give("turns", { turns: turnsUpTo(maxQueuedEvents) });
  await pass(60_000);
  expect(server.sockets).toMatchObject([{ readyState: 3 }]);
  expect(await taken(match)).toHaveLength(maxQueuedEvents + 3);
  await pass(100);
  expect(server.socket.sent[0]?.match_join?.metadata.from_turn).toBe(String(maxQueuedEvents + 1));
}, 30_000);

test("a replay that breaks off gives its good turns, and then the reason", async () => {
  const page = { label: '{"key": "key"}', turns: turnsUpTo(2), cursor: "more" };
  server.fetch
    .mockResolvedValueOnce(Response.json(page))
    .mockResolvedValueOnce(Response.json({ label: "", turns: 7 }));
  const replay = await play(server.client().replayPages("key"));
  await pass(100);
  expect(names(await taken(replay))).toEqual(["welcome", "start", "turn", "turn", "closed"]);
  expect(replay.error?.code).toBe("malformed");
});
