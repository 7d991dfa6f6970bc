// The TypeScript players of `make chaos` and `make crossplay`. internal/dev/bot/troupe.go has their arguments,
// orders and reports.
import { createInterface } from "node:readline";
import { setTimeout } from "node:timers/promises";
import { Client as Nakama } from "@heroiclabs/nakama-js";
import { WebSocket } from "ws";
import { botOp, Moba } from "../../../../examples/moba/moba.js";
import { order as orderOf, Skirmish } from "../../../../internal/dev/skirmish/skirmish.js";
import { authenticateDevice, Client, fixed, type Match, Runner, type wire } from "../../src/index.js";
import { Toy } from "../toy.js";

Object.assign(globalThis, { WebSocket });

const [first, second, ...matchIds] = process.argv.slice(2);
const nodes = [first, second].map((port) => new Nakama("defaultkey", "127.0.0.1", port));
const matches: Match[] = [];
const games: (Toy | Skirmish | Moba)[] = [];
let corrupted = false;
let calmAt = Number.POSITIVE_INFINITY;

async function play(id: string) {
  const match = await new Client(nodes, await authenticateDevice(nodes, crypto.randomUUID())).join({ id });
  matches.push(match);
  const [applied, checksums, pauses]: [number[], number[], { from: number; ms: number }[]] = [[], [], []];
  const report = { key: match.welcome.key, lost: "", applied, dropped: 0, checksums, desyncs: 0, pauses };
  const counts = { reconnects: 0, repairs: 0 };
  let turnAt = 0;
  const confirmed = (turn: wire.Turn, state: Uint8Array) => {
    const checksum = new fixed.Checksum().bytes(state).sum();
    // A repair plays turns again, or skips to a snapshot.
    if (corrupted && turn.turn <= checksums.length) {
      checksums[turn.turn - 1] = checksum;
      return;
    }
    while (corrupted && checksums.length + 1 < turn.turn) checksums.push(0);
    if (turnAt > 0 && Date.now() - turnAt > 200) pauses.push({ from: turnAt, ms: Date.now() - turnAt });
    turnAt = Date.now();
    checksums.push(checksum);
    for (const op of turn.inputs.find(({ slot }) => slot === match.welcome.slot)?.ops ?? []) {
      const number = Number(new TextDecoder().decode(op));
      if (number >= 0) applied[number] = (applied[number] ?? 0) + 1;
    }
  };
  const declared = match.welcome.label.includes("skirmish");
  const isMoba = match.welcome.label.includes("moba_example");
  const begin = (start: wire.Start) => {
    const game = declared ? new Skirmish(start) : isMoba ? new Moba() : new Toy(start);
    games.push(game);
    return game;
  };
  const runner = new Runner(match, begin, { confirmed });
  for (let nextOp = 0, last = Number.POSITIVE_INFINITY; checksums.length < last && !report.lost; ) {
    if (Date.now() >= calmAt) last = Math.min(last, checksums.length + runner.progress.behind + 40);
    else if (Date.now() >= nextOp && checksums.length > 0) {
      runner.queue(new TextEncoder().encode(String(applied.push(0) - 1)));
      if (declared) runner.queue(orderOf(applied.length - 1));
      if (isMoba) runner.queue(botOp(match.welcome.slot, applied.length - 1));
      nextOp = Date.now() + 250;
    }
    await setTimeout(33);
    for (const event of runner.update(performance.now())) {
      if (event.type === "dropped") report.dropped += event.ops.length;
      if (event.type === "desync") report.desyncs++;
      if (event.type === "repair" && event.outcome === "repaired") counts.repairs++;
      if (event.type === "status" && event.state === "connected") counts.reconnects++;
      if (event.type === "status" && event.state === "closed")
        report.lost = String(event.error ?? "it ended");
    }
    if (Date.now() - calmAt > 60_000) report.lost = "it never came back";
  }
  return { ...report, ...counts };
}

function corrupt() {
  corrupted = true;
  for (const game of games) {
    if (game instanceof Skirmish) game.corrupt();
    else if (game instanceof Moba) game.state.lastId++;
    else game.load(game.save().map((byte, at) => (at === 0 ? byte + 1 : byte)));
  }
}

const reports = Promise.all(matchIds.map(play));
for await (const order of createInterface({ input: process.stdin })) {
  if (order === "corrupt") corrupt();
  else for (const match of matches) match.drop();
}
calmAt = Date.now();
console.log(JSON.stringify(await reports));
for (const match of matches) match.close();
