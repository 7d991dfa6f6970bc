// Plays the cases for reconnecting that every client must agree with. docs/clients.md has their format.
import { readFileSync } from "node:fs";
import { afterEach, expect, test, vi } from "vitest";
import { FakeNakama, type FakeSocket } from "./fake.js";

interface Case {
  name: string;
  spectator?: boolean;
  durable?: boolean;
  lobby?: boolean;
  before?: string;
  loss: string;
  nodes: Record<string, string[]>[];
  events: string;
  joined?: string;
  seconds?: [number, number];
}

const { answers, cases } = JSON.parse(
  readFileSync(new URL("../../transcripts/reconnecting.json", import.meta.url), "utf8"),
) as { answers: Record<string, { status: number; body: string }>; cases: Case[] };

afterEach(() => vi.unstubAllGlobals());

function act(socket: FakeSocket, steps: string): void {
  for (const [verb = "", code = ""] of steps.split(", ").map((step) => step.split(" "))) {
    if (verb === "welcome") socket.admit();
    else if (verb === "not_found") socket.reject(4, "Match not found");
    else if (verb === "reject") socket.reject(5, `${code}: no`);
    else if (verb === "busy") socket.reject(5, "Match is not currently accepting join requests");
    else if (verb === "refusal") socket.give("refusal", { code });
    else if (verb === "shutdown") socket.give("end", { reason: "shutdown" });
    else if (verb === "eviction") socket.frame({ notifications: { notifications: [{ code: -7 }] } });
    else if (verb === "bad_world") socket.frame({ match_data: { op_code: "110", data: "////" } });
    else if (verb === "close" || verb === "silent") socket.close();
    else if (verb === "turn") socket.give("turns", { turns: [{ turn: 1 }] });
    else if (verb !== "hang") throw new Error(`unknown step ${verb}`);
  }
}

test.each(cases)("$name", async (c) => {
  vi.useFakeTimers();
  const server = new FakeNakama();
  server.starts = !c.lobby;
  server.welcome = { key: "key", slot: c.spectator ? 0 : 1, label: JSON.stringify({ durable: c.durable }) };
  const hosts = c.nodes.map((_, i) => `node${i + 1}.invalid`);
  const client = server.client({}, hosts);
  const before = c.before ? [c.before] : [];
  server.greet = (socket) => act(socket, before.pop() ?? "welcome");
  const joining = client.join({ id: "first" }, { spectator: c.spectator ?? false });
  if (c.before) await vi.advanceTimersByTimeAsync(200);
  const match = await joining;

  let offline = false;
  const answer = (url: string, route: string) => {
    if (offline) return "silent";
    const script = c.nodes[hosts.indexOf(new URL(url).hostname)]?.[route] ?? ["not_found"];
    return (script.length > 1 ? script.shift() : script[0]) ?? "";
  };
  let joined = "";
  server.greet = (socket, matchId) => {
    joined = `${new URL(socket.url).hostname.split(".")[0]} ${matchId}`;
    act(socket, answer(socket.url, matchId));
  };
  server.fetch.mockImplementation(async (url) => {
    const reply = answers[answer(url, new URL(url).pathname.split("/").at(-1) ?? "")];
    if (!reply) throw new TypeError("fetch failed");
    return new Response(reply.body, { status: reply.status });
  });

  const began = Date.now();
  const events: string[] = [];
  const first = server.socket;
  for (const step of c.loss.split(", ")) {
    if (step === "offline" || step === "online") offline = step === "offline";
    else if (step === "pause" || step === "resume") client.setPaused(step === "pause");
    else if (step === "network") client.networkChanged();
    else if (step.startsWith("wait ")) await vi.advanceTimersByTimeAsync(1000 * Number(step.split(" ")[1]));
    else act(first, step);
  }
  while (events.length < c.events.split(" ").length && Date.now() - began < 300_000) {
    await vi.advanceTimersByTimeAsync(Date.now() - began < 100 ? 10 : 100);
    for (let event = match.poll(); event; event = match.poll()) {
      if (event.type === "turn" || event.type === "end") events.push(event.type);
      if (event.type !== "status") continue;
      events.push(event.state === "closed" && match.error ? `closed:${match.error.code}` : event.state);
    }
  }
  expect(events.join(" ")).toBe(c.events);
  if (c.joined) expect(joined).toBe(c.joined);
  const [least, most] = c.seconds ?? [0, Infinity];
  expect(Date.now() - began).toBeGreaterThanOrEqual(least * 1000);
  expect(Date.now() - began).toBeLessThanOrEqual(most * 1000);

  match.close();
  await vi.advanceTimersByTimeAsync(0);
  expect(vi.getTimerCount()).toBe(0);
  expect(server.sockets.filter((socket) => socket.readyState !== 3)).toEqual([]);
});
