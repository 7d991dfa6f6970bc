import assert from "node:assert/strict";
import { Client as Nakama } from "@heroiclabs/nakama-js";
import { authenticateDevice, Client, judge, type Ref, runWorker, type Ticket } from "../../src/index.js";
import { Toy } from "../toy.js";
import { newUser } from "./user.js";

export async function worker(id = ""): Promise<void> {
  const [name = "", version = ""] = id.split("@");
  const nodes = [`127.0.0.1:${process.argv[2]}`];
  await runWorker({ nodes, httpKey: "defaulthttpkey", name, version, newReferee: (start) => new Toy(start) });
}

/** A party and two lone players go from the queue to a rematch, on a server with the preset `doubles`. */
export async function doubles(): Promise<void> {
  const nakama = new Nakama("defaultkey", "127.0.0.1", process.argv[2]);
  const named = async (name: string) =>
    new Client(nakama, await authenticateDevice(nakama, crypto.randomUUID(), name));
  const users = await Promise.all([named("さくら"), named("Bob?"), newUser(), newUser()]);
  const ticket: Ticket = { preset: "doubles", version: "ts 1", minPlayers: 4, maxPlayers: 4 };
  const invite = (code: string) => void users[1].queue({ ...ticket, party: { code } });
  const [ref] = await Promise.all([
    users[0].queue({ ...ticket, properties: { skill: 9 }, party: { size: 2, invite } }),
    users[2].queue({ ...ticket, properties: { skill: 1 } }),
    users[3].queue(ticket),
  ]);

  const play = async (ref: Pick<Ref, "id">) => {
    const [first, ...others] = await Promise.all(users.map((user) => user.join(ref)));
    assert(first);
    first.send({ type: "pick", data: Uint8Array.of(7) });
    for (const match of others) match.send({ type: "ready" });
    while ((await first.waitFor("lobby")).players.filter(({ ready }) => ready).length < 3);
    first.send({ type: "ready" });
    const { players } = await first.waitFor("start");
    const [leader, friend] = ["さくら", "Bob?"].map((name) =>
      players.find(({ username }) => username === name),
    );
    assert.deepEqual([leader?.team, leader?.pick], [friend?.team, Uint8Array.of(7)]);
    assert.deepEqual(
      players.map(({ team }) => team),
      [1, 1, 2, 2],
    );
    first.send({ type: "input", turn: 3, ops: [new TextEncoder().encode("finish")] });
    while ((await first.waitFor("turn")).inputs.length === 0);
    assert(others.pop()?.quit());
    while ((await first.waitFor("turn")).quit.length === 0);
    for (const match of [first, ...others]) match.send({ type: "result", data: Uint8Array.of(1) });
    await Promise.all([first, ...others].map((match) => match.waitFor("end")));
    return first.welcome.key;
  };
  const key = await play(ref);
  const offer = users[2].rematchOffer(key);
  const again = await users[0].rematch(key);
  assert.equal(await offer, (await users[0].rating("none")).userId);
  assert.deepEqual(await users[2].rematch(key), again);
  await play(again);

  const listed: string[] = [];
  for await (const listing of users[1].matches()) listed.push(listing.key);
  assert.deepEqual(listed, [again.key, key]);
  const recording = await (await newUser()).recording(key, await users[0].share(key));
  assert.equal(judge(recording, (start) => new Toy(start))?.length, 5);
}
