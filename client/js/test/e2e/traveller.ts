// Carries gold from the town to the mine and back, knowing only the node whose port is its argument.
import assert from "node:assert/strict";
import { Client as Nakama } from "@heroiclabs/nakama-js";
import { WebSocket } from "ws";
import { authenticateDevice, Client, type Match } from "../../src/index.js";

Object.assign(globalThis, { WebSocket });

const nakama = new Nakama("defaultkey", "127.0.0.1", process.argv[2]);
const client = new Client(nakama, await authenticateDevice(nakama, crypto.randomUUID()));
const command = (match: Match, name: string) => match.send({ type: "command", name });

async function nextPurse(match: Match): Promise<number> {
  for (;;) {
    const { privateState } = await match.waitFor("world");
    if (privateState?.[1]) return privateState[1]; // After the tag of Hero.gold.
  }
}

const find = (preset: string) => client.find({ preset, any_node: true });
await assert.rejects(client.join(await find("mine")), { code: "not_admitted" });

const first = await client.join(await find("town"));
assert.equal(await nextPurse(first), 10);
command(first, "Drop");
command(first, "Travel");
const { zone, key } = await first.waitFor("travel");
assert.deepEqual([zone, (await first.waitFor("welcome")).key], ["mine", key]);
await first.waitFor("start");
assert.equal(await nextPurse(first), 9);
first.drop();
assert.equal(await nextPurse(first), 9);
first.close();

const second = await client.join(await find("town"));
assert.equal(second.welcome.key, key);
command(second, "Travel");
assert.equal((await second.waitFor("travel")).zone, "town");
assert.equal(await nextPurse(second), 9);
second.close();
console.log("carried");
