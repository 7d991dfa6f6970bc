// The TypeScript players of `make chaos`, which report as internal/dev/bot does. The arguments are two ports and
// the ids of the matches. Each line of input drops every connection, and the end of input ends play.
import { createInterface } from "node:readline";
import { setTimeout } from "node:timers/promises";
import { Client as Nakama } from "@heroiclabs/nakama-js";
import { WebSocket } from "ws";
import { authenticateDevice, Client, fixed, type Match, Runner, type wire } from "../../src/index.js";
import { Toy } from "../toy.js";

Object.assign(globalThis, { WebSocket });

const [first, second, ...matchIds] = process.argv.slice(2);
const nodes = [first, second].map((port) => new Nakama("defaultkey", "127.0.0.1", port));
const matches: Match[] = [];
let calmAt = Number.POSITIVE_INFINITY;

async function play(id: string) {
  const match = await new Client(nodes, await authenticateDevice(nodes, crypto.randomUUID())).join({ id });
  matches.push(match);
  const [applied, checksums, pauses]: [number[], number[], { from: number; ms: number }[]] = [[], [], []];
  const report = { key: match.welcome.key, lost: "", applied, dropped: 0, checksums, desyncs: 0, pauses };
  let turnAt = 0;
  const confirmed = (turn: wire.Turn, state: Uint8Array) => {
    if (turnAt > 0 && Date.now() - turnAt > 200) pauses.push({ from: turnAt, ms: Date.now() - turnAt });
    turnAt = Date.now();
    checksums.push(new fixed.Checksum().bytes(state).sum());
    for (const op of turn.inputs.find(({ slot }) => slot === match.welcome.slot)?.ops ?? []) {
      const number = Number(new TextDecoder().decode(op));
      applied[number] = (applied[number] ?? 0) + 1;
    }
  };
  const runner = new Runner(match, (start) => new Toy(start), { confirmed });
  for (let nextOp = 0, last = Number.POSITIVE_INFINITY; checksums.length < last && !report.lost; ) {
    if (Date.now() >= calmAt) last = Math.min(last, checksums.length + runner.progress.behind + 40);
    else if (Date.now() >= nextOp && checksums.length > 0) {
      runner.queue(new TextEncoder().encode(String(applied.push(0) - 1)));
      nextOp = Date.now() + 250;
    }
    await setTimeout(33);
    for (const event of runner.update(performance.now())) {
      if (event.type === "dropped") report.dropped += event.ops.length;
      if (event.type === "desync") report.desyncs++;
      if (event.type === "status" && event.state === "closed")
        report.lost = String(event.error ?? "it ended");
    }
    if (Date.now() - calmAt > 60_000) report.lost = "it never came back";
  }
  return report;
}

const reports = Promise.all(matchIds.map(play));
for await (const _ of createInterface({ input: process.stdin })) for (const match of matches) match.drop();
calmAt = Date.now();
console.log(JSON.stringify(await reports));
for (const match of matches) match.close();
