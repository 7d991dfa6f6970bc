// Plays on one node, and rejoins and watches from another. The arguments are their ports.
import assert from "node:assert/strict";
import { setTimeout } from "node:timers/promises";
import { Client as Nakama } from "@heroiclabs/nakama-js";
import { WebSocket } from "ws";
import { authenticateDevice, Client, sessionOf } from "../../src/index.js";

Object.assign(globalThis, { WebSocket });

const node = (index: number) => new Nakama("defaultkey", "127.0.0.1", process.argv[2 + index]);
const [first, second] = [node(0), node(1)];
const launch = async (at: Nakama, device: string) => new Client(at, await authenticateDevice(at, device));
const phone = crypto.randomUUID();

const before = await launch(first, phone);
assert.equal(await before.rejoin(), undefined);
const ref = await before.create({ preset: "rts", min_players: 1, max_spectators: 2, tags: { map: "île" } });
const killed = await before.join(ref);
await killed.waitFor("start");
killed.close();

const session = await authenticateDevice(second, phone);
const after = new Client(second, sessionOf(session.token));
const match = await after.rejoin();
assert(match);
assert.deepEqual([match.welcome.key, match.welcome.slot], [ref.key, 1]);

const fan = await launch(second, crypto.randomUUID());
const listed = async () => (await fan.publicMatches("rts")).find(({ key }) => key === ref.key);
while ((await listed())?.players !== 1) await setTimeout(200);
const entry = await listed();
assert(entry?.tags.map === "île" && entry.createdAt.getTime() > 0);
const watched = await fan.watch(ref.key);
assert.equal(watched.welcome.slot, 0);
await watched.waitFor("start");
watched.close();
await assert.rejects(fan.watch("unknown"), { code: "gone" });

const stranger = await authenticateDevice(second, crypto.randomUUID());
assert.throws(() => after.setSession(stranger), /make a new client/);
after.setSession(sessionOf(session.token.replace(/[^.]*$/, "AAAA")));
await assert.rejects(after.publicMatches(), { status: 401 });
after.setSession(await authenticateDevice(second, phone));
await after.publicMatches();
match.drop();
assert.equal((await match.waitFor("status")).state, "reconnecting");
assert.equal((await match.waitFor("status")).state, "connected");
match.close();
