// internal/dev/e2e/testdata/phone/main.go, in TypeScript.
import assert from "node:assert/strict";
import { createInterface } from "node:readline";
import { Client as Nakama } from "@heroiclabs/nakama-js";
import { WebSocket } from "ws";
import { authenticateDevice, Client, type Event, Runner } from "../../src/index.js";

Object.assign(globalThis, { WebSocket });

const [host, port, device = "", name, id = ""] = process.argv.slice(2);
const nakama = new Nakama("defaultkey", host, port);
const client = new Client(nakama, await authenticateDevice(nakama, device));
const match =
  (await (id === "rejoin" ? client.rejoin() : client.join({ id }))) ?? assert.fail("there is no match");
const still = { step() {}, save: () => new Uint8Array(1), load() {} };
const runner = match.welcome.entity === 0 ? new Runner(match, () => still) : undefined;

let rests = false;
let paused = false;
createInterface(process.stdin)
  .on("close", () => process.exit())
  .on("line", (order) => {
    rests = order === "rest";
    if (order === "network") client.networkChanged();
    paused = order === "pause";
    client.setPaused(paused);
    console.log("did", order);
  });

function act(word: string): void {
  const data = new TextEncoder().encode(word);
  runner?.queue(data);
  if (runner || match.send({ type: "event", data })) console.log("sent", word);
  if (runner) return;
  console.log("given", word);
  match.command(data).then(
    () => console.log("ran", word),
    () => console.log("failed", word),
  );
}

function report(event: Event): void {
  const lost = event.type === "dropped" ? event.ops : event.type === "lost" ? [event.message.data] : [];
  for (const data of lost) console.log("lost", new TextDecoder().decode(data));
  if (event.type === "undone") console.log("undone", event.count);
  if (event.type === "status") console.log("status", event.state);
}

let frame = 0;
setInterval(() => {
  if (paused) return;
  if (runner) runner.update(performance.now()).forEach(report);
  else for (let event = match.poll(); event; event = match.poll()) report(event);
  if (frame++ % 10 === 0 && !rests) act(`${name}.${frame}`);
}, 20);
