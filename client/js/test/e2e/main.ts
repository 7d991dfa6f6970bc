// internal/dev/e2e runs this against a real Nakama. Its arguments are the port, a scenario and the scenario's own.
import assert from "node:assert/strict";
import { setImmediate } from "node:timers/promises";
import { WebSocket } from "ws";
import { chase } from "./chase.js";
import { playThroughCuts } from "./cuts.js";
import { doubles, worker } from "./ranked.js";
import { recorded, refusals, repair, world } from "./scenarios.js";
import { sessions } from "./sessions.js";
import { newUser } from "./user.js";

Object.assign(globalThis, { WebSocket });

const scenarios: Record<string, (...words: string[]) => Promise<void>> = {
  chase,
  doubles,
  recorded,
  refusals,
  repair,
  sessions,
  sockets: async () => playThroughCuts(await newUser()),
  worker,
  world,
};
const [, name = "", ...words] = process.argv.slice(2);
const scenario = scenarios[name];
assert(scenario, `there is no scenario "${name}"`);
await scenario(...words);

// The "ws" package has a timer of its own until a socket has closed. Ours last longer, or repeat.
const deadline = performance.now() + 3000;
while (process.getActiveResourcesInfo().includes("Timeout")) {
  assert(performance.now() < deadline, "a timer outlived its match");
  await setImmediate();
}
