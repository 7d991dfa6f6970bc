import assert from "node:assert/strict";
import { WebSocketAdapterText } from "@heroiclabs/nakama-js";
import { type Match, WorldPlayback, WorldView } from "../../src/index.js";
import { Hunter, playUntil } from "./chase.js";
import { newUser } from "./user.js";

const places = (match: Match) => match.view().map(({ slot, x, y, state }) => [slot, x, y, [...state]]);

async function sees(match: Match, want: unknown): Promise<void> {
  while (JSON.stringify(places(match)) !== JSON.stringify(want)) await match.waitFor("world");
}

/** Two players, one in each encoding and one on the SDK's own adapter, share a world through a reconnect. */
export async function world(): Promise<void> {
  const [first, second] = await Promise.all([
    newUser(),
    newUser({ adapter: () => new WebSocketAdapterText() }),
  ]);
  const ref = await first.create({
    tick_rate: 30,
    lockstep: null,
    world: { max_speed: 0, spawns: [[0, 0]] },
  });
  const packed = await first.join(ref);
  const json = await second.join(ref, { encoding: "json" });
  const both = (want: unknown) => Promise.all([sees(packed, want), sees(json, want)]);
  const home = [1, 0, 0, []];
  await both([home, [2, 0, 0, []]]);

  const everyByte = Uint8Array.from({ length: 300 }, (_, i) => i).subarray(7, 7 + 256);
  json.send({ type: "event", data: everyByte });
  for (const match of [packed, json]) assert.deepEqual((await match.waitFor("event")).data, everyByte);

  packed.drop();
  assert.equal((await packed.waitFor("status")).state, "reconnecting");
  json.send({ type: "move", x: -1, y: 1500 });
  json.send({ type: "setState", state: Uint8Array.of(0, 255) });
  assert.equal((await packed.waitFor("status")).state, "connected");
  await both([home, [2, -1, 1500, [0, 255]]]);

  json.send({ type: "move", x: 9000, y: 9000 });
  await Promise.all([sees(packed, [home]), sees(json, [[2, 9000, 9000, [0, 255]]])]);
  assert(packed.traffic.received > 0 && json.traffic.sent > packed.traffic.sent);
  packed.close();
  json.close();
}

/** A recorded world is fetched, and played from a player's view and from above. */
export async function recorded(): Promise<void> {
  const [first, second] = await Promise.all([newUser(), newUser()]);
  const spawns = [0, 5000].map((x) => [x, 0]);
  const ref = await first.create({ min_players: 2, world: { max_speed: 0, spawns, record: true } });
  const [near, far] = [await first.join(ref), await second.join(ref)];
  await near.waitFor("start");
  near.send({ type: "move", x: 12, y: -34 });
  await sees(near, [[1, 12, -34, []]]);
  for (const match of [near, far]) match.send({ type: "result", data: Uint8Array.of(1) });
  await Promise.all([near.waitFor("end"), far.waitFor("end")]);

  const playback = new WorldPlayback(await second.recording(ref.key), second);
  const view = new WorldView(playback);
  playback.seek(playback.last);
  const drawn = [1, 2, 0].map((slot) => {
    playback.view = slot;
    view.update(0);
    return view.entities.map(({ x }) => x);
  });
  assert.deepEqual(drawn, [[12], [5000], [12, 5000]]);
  assert.deepEqual([...playback.players.keys()], [1, 2]);
  near.close();
  far.close();
}

/** A player whose state went wrong is repaired from the others' snapshot, which a spectator starts from too. */
export async function repair(): Promise<void> {
  const users = await Promise.all([newUser(), newUser(), newUser(), newUser()]);
  const config = {
    preset: "moba",
    tick_rate: 60,
    min_players: 3,
    max_spectators: 1,
    lockstep: { snapshot_turns: 30 },
  };
  const ref = await users[0].create(config);
  const matches = await Promise.all([
    users[0].join(ref),
    users[1].join(ref, { encoding: "json" }),
    users[2].join(ref),
  ]);
  const hunters = matches.map((match) => new Hunter(match));
  const [sound, , faulty] = hunters;
  assert(sound && faulty);
  await playUntil(hunters, () => faulty.checksums.length > 120);

  assert(faulty.game);
  faulty.game.score++;
  await playUntil(hunters, () => faulty.saw("snapshot"));
  const watching = await users[3].join(ref, { spectator: true, snapshot: true });
  const spectator = new Hunter(watching);
  hunters.push(spectator);
  const later = sound.checksums.length + 30;
  await playUntil(hunters, () => hunters.every(({ checksums }) => checksums.length > later));
  assert(spectator.saw("snapshot") && spectator.checksums[0] === undefined);
  for (const { checksums } of hunters) assert.equal(checksums[later], sound.checksums[later]);
  for (const match of [...matches, watching]) match.close();
}

/** The queue seats two players, and each kind of refusal is named. */
export async function refusals(): Promise<void> {
  const [first, second, stranger] = await Promise.all([newUser(), newUser(), newUser()]);
  const [ref, same] = await Promise.all([first.matchmake("moba", 2, 2), second.matchmake("moba", 2, 2)]);
  assert.deepEqual(ref, same);
  const older = await first.join(ref);

  await assert.rejects(stranger.create({ tick_rte: 10 }), {
    name: "HTTPError",
    status: 400,
    message: /tick_rate/,
  });
  await assert.rejects(stranger.join(ref), { name: "JoinError", code: "not_invited" });
  await assert.rejects(stranger.join({ id: `${crypto.randomUUID()}.nowhere` }), { code: "gone" });
  await assert.rejects(stranger.resume(older.welcome.key), { code: "gone" });

  const newer = await first.join(ref);
  await assert.rejects(older.waitFor("end"), { code: "replaced" });
  newer.sendRaw(0, "");
  assert.equal((await newer.waitFor("refusal")).code, "unknown_op");
  newer.close();
}
