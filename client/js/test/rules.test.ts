import { fileURLToPath } from "node:url";
import { expect, onTestFinished, test } from "vitest";
import { defineRules, type Entity, Knight, Refusal } from "../examples/crypt/generated/game.js";
import { Guard } from "../src/node/guard.js";
import { Room, type RoomOptions } from "../src/node/room.js";
import { Random } from "../src/rules/random.js";
import { Session } from "../src/rules/session.js";
import { FromWorker, Hook, ToWorker } from "../src/rules/worker_pb.js";
import { fromClient } from "../src/wire/messages.js";

type Hooks = Parameters<typeof defineRules>[0];

const folder = fileURLToPath(new URL("../examples/crypt", import.meta.url));
const define = (hooks: Hooks) => defineRules({ commands: { strike() {} }, ...hooks });

async function open(hooks: Hooks, options: RoomOptions = {}, config: object = { preset: "crypt" }) {
  const room = await Room.open(define(hooks), config, { folder, ...options });
  onTestFinished(() => room.close());
  return room;
}

test("a list that is put in two states is a copy in each, once the hook has returned", async () => {
  const kit = ["torch"];
  const room = await open({
    joined(_, knight) {
      knight.state.bag = kit;
    },
  });
  const [ann, bob] = [await room.join("ann"), await room.join("bob")];
  await room.run(() => ann.hero.state.bag.push("crown"));
  expect(await room.run(() => [...bob.hero.state.bag])).toEqual(["torch"]);
  expect(kit).toEqual(["torch"]);
});

test("a command that fails changes nothing, in the worker or the match", async () => {
  const failures = [
    () => {
      throw new Refusal("no");
    },
    () => {
      throw new Error("a secret");
    },
    (knight: Entity<"Knight">) => {
      knight.state.gold = 1.5;
    },
    (knight: Entity<"Knight">) => knight.goTo({ x: Number.NaN, y: 0 }),
    // The worker cannot know that the server will refuse these two.
    (knight: Entity<"Knight">) => knight.setSpeed(-1),
    (knight: Entity<"Knight">) => void knight.state.bag.push("x".repeat(70_000)),
    async () => {},
  ];
  const room = await open(
    {
      start: (m) => void m.spawn("Ghoul", { x: 500, y: 500 }, { health: 7 }),
      timers: { never: (m) => m.end() },
      commands: {
        strike(m, knight, { target }) {
          knight.state.bag.push("loot");
          knight.teleport({ x: 600, y: 600 });
          m.state.slain++;
          for (const ghoul of m.all("Ghoul")) m.remove(ghoul);
          m.spawn("Ghoul", knight).emit("Howl", {});
          m.after(0, "never");
          m.end("won");
          return failures[target]?.(knight) as undefined;
        },
      },
    },
    { keepFaults: true },
  );
  const ann = await room.join("ann");
  for (const target of failures.keys()) {
    const told = target === 0 ? /^no$/ : /^the command failed; the server's log has the cause$/;
    await expect(ann.command("strike", { target })).rejects.toThrow(told);
    await room.tick(2);
    expect([ann.hero.x, ann.hero.state, room.match.state.slain]).toEqual([100, Knight.create(), 0]);
    expect(room.match.all("Ghoul").map(({ id, state }) => [id, state.health])).toEqual([[2, 7]]);
  }
  expect([...ann.events("Howl"), ...ann.received("End")]).toEqual([]);
  expect(room.faults).toHaveLength(failures.length - 1);
  expect(room.faults[0]).toMatch(/a secret[\s\S]*rules\.test\.ts:\d+/);
});

test("a tick that keeps failing stops the match, and one that recovers does not", async () => {
  let failing = true;
  const room = await open({ tick: () => void (failing && JSON.parse("{")) }, { keepFaults: true });
  const ann = await room.join("ann");
  await room.tick(19);
  failing = false;
  await room.tick(1);
  failing = true;
  await room.tick(19);
  expect(ann.received("End")).toEqual([]);
  await room.tick(2);
  expect(ann.received("End")).toMatchObject([{ reason: "error" }]);
});

test("a match with no world keeps state and timers, and its players hear of no entity", async () => {
  const room = await open(
    {
      start: (m) => void m.after(1, "finish"),
      timers: { finish: (m) => m.end(`${m.state.slain}`) },
      commands: {
        strike(m, knight, { target }) {
          if (target) knight.teleport({ x: 1, y: 1 });
          m.state.slain += ++knight.state.gold;
        },
      },
    },
    { keepFaults: true },
    { preset: "moba", game: "crypt", min_players: 1, max_players: 1, durable: true },
  );
  await (await room.join("ann")).command("strike", {});
  await room.resume();
  const ann = await room.join("ann");
  await ann.command("strike", {});
  await expect(ann.command("strike", { target: 1 })).rejects.toThrow("failed");
  await room.tick(room.match.tickRate + 1);
  expect(room.faults).toEqual([expect.stringContaining("has no world")]);
  expect([ann.received("Welcome")[0]?.entity || 0, ann.received("World")]).toEqual([0, []]);
  expect(ann.received("End")).toMatchObject([{ result: btoa("3") }]);
});

test("state, characters and timers outlast a resume, and left has the last word", async () => {
  const room = await open(
    {
      start(m) {
        m.after(1, "count", 3);
        m.cancel(m.after(1, "count", 100));
      },
      left: (_, knight) => void knight.state.bag.push(`left as ${knight.username}`),
      timers: {
        count(m, by: number) {
          m.state.slain += by;
        },
      },
    },
    {},
    { preset: "deep_crypt" },
  );
  await room.join("bob");
  await (await room.join("ann")).send(fromClient.quit.op, {});
  await room.tick(6);
  await room.resume();
  const ann = await room.join("ann");
  await room.tick(3);
  expect([room.match.state.slain, ann.hero.state.bag]).toEqual([0, ["left as ann"]]);
  await room.tick(1);
  expect(room.match.state.slain).toBe(3);
});

test("a timer fires on the first tick that is not early", async () => {
  const fired: number[] = [];
  const room = await open(
    { timers: { ring: (m, setAt: number) => void fired.push(m.tick - setAt) } },
    {},
    { preset: "crypt", tick_rate: 25 },
  );
  await room.join("ann");
  await room.run((m) => {
    for (const seconds of [0.05, 0.28]) m.after(seconds, "ring", m.tick);
  });
  await room.tick(10);
  expect(fired).toEqual([2, 7]);
});

test("a traveller's character goes with what left did to it", async () => {
  const room = await open(
    {
      enteredArea: (_, who, { name }) =>
        who.kind === "Knight" && who.travel({ preset: "deep_crypt", zone: "deeper", entry: name }),
      left(m, knight) {
        m.state.slain = knight.hasQuit && !knight.isGone ? 1 : 2;
      },
    },
    {},
    { preset: "deep_crypt" },
  );
  const ann = await room.join("ann");
  await room.run(() => ann.hero.goTo({ x: 100, y: 660 }));
  await room.tick(60);
  expect(ann.received("Travel")).toMatchObject([{ zone: "deeper" }]);
  expect(room.match.state.slain).toBe(1);
});

test("admission and slow work use Nakama", async () => {
  const room = await open(
    {
      async admit({ userId }, nakama) {
        const { tickets = 0 } = await nakama.wallet(userId);
        if (tickets < 1) throw new Refusal("buy a ticket");
        return { at: { x: 50, y: 60 }, value: tickets };
      },
      joined(m, knight) {
        m.work("bonus", knight.id);
        m.work("broken");
      },
      work: {
        bonus: {
          run: async (_, id: number) => 10 * id,
          done(m, bonus: number, id: number) {
            const knight = m.get("Knight", id);
            if (knight) knight.state.gold = bonus + Number(knight.admitted);
          },
        },
        broken: { run: () => Promise.reject(new Error("down")), failed: (m) => void m.state.slain-- },
      },
    },
    { nakama: async (_, userId) => [{ wallet: userId === "ann" ? '{"tickets": 2}' : "{}" }] },
  );
  const ann = await room.join("ann");
  await expect(room.join("bob")).rejects.toThrow("buy a ticket");
  await room.tick(1);
  expect([ann.hero.x, ann.hero.y, ann.hero.state.gold, room.match.state.slain]).toEqual([50, 60, 12, -1]);
});

test("a payment or a mail that the server refuses undoes its command", async () => {
  const room = await open(
    {
      commands: {
        strike(m, knight, { target }) {
          knight.state.gold++;
          m.mail(knight, Uint8Array.of(target));
          m.pay(knight, { gems: target === 1 ? 5 : 0.5 });
          m.saveFirst();
        },
      },
      mailed: (_, knight, data) => void knight?.state.bag.push(`letter ${data[0]}`),
    },
    { keepFaults: true },
    { preset: "deep_crypt" },
  );
  const ann = await room.join("ann");
  await expect(ann.command("strike", { target: 2 })).rejects.toThrow("failed");
  await ann.command("strike", { target: 1 });
  await room.tick(30);
  expect(ann.hero.state).toMatchObject({ gold: 1, bag: ["letter 1"] });
});

test("shots bring their ray, rays meet walls and bodies, and the hidden are not sent", async () => {
  const struck: unknown[] = [];
  const room = await open({
    start(m) {
      for (const y of [200, 300]) m.spawn("Ghoul", { x: 100, y });
    },
    allowShot: (_, { impact, victim }) => struck.push(impact?.entity?.id) > 0 && impact?.entity === victim,
  });
  const ann = await room.join("ann");
  await room.tick(2);
  const [near, far] = room.match.all("Ghoul") as [Entity<"Ghoul">, Entity<"Ghoul">];
  await ann.hit(far);
  await ann.hit(near);
  await room.run(() => near.setVisibility("never", ann.hero));
  await room.tick(1);
  expect(struck).toEqual([near.id, near.id]);
  expect(ann.received("Verdict").map(({ reason }) => reason || "")).toEqual(["vetoed", ""]);
  expect([ann.sees(near), ann.sees(far)]).toEqual([false, true]);
  expect(room.match.cast(ann.hero, far)).toEqual({ x: 100, y: 188, entity: near });
  expect(room.match.cast(ann.hero, far, (e) => e !== near)?.entity).toBe(far);
  expect(room.match.cast(ann.hero, { x: 400, y: 100 })).toEqual({ x: 240, y: 100, entity: undefined });
});

test("a hook sees an entity where the server will put it", async () => {
  const room = await open({});
  await room.join("ann");
  const placeOf = ({ x, y, radius }: Entity<"Ghoul">) => [x, y, radius];
  const ghoul = await room.run((m) => m.spawn("Ghoul", { x: 100, y: 500 }));
  for (const [change, want] of [
    [() => ghoul.move({ x: 243, y: 100 }), [228, 100, 12]],
    [() => ghoul.setBody({ radius: 30 }), [210, 100, 30]],
    [() => ghoul.teleport({ x: 9000, y: 500 }), [770, 500, 30]],
  ] as const) {
    expect(await room.run(() => change() ?? placeOf(ghoul))).toEqual(want);
    await room.tick(2);
    expect(placeOf(ghoul)).toEqual(want);
  }
  expect(await room.run((m) => placeOf(m.spawn("Ghoul", { x: 257, y: 100 })))).toEqual([272, 100, 12]);
});

test("what a refused command did to an entity after removing it is undone too", async () => {
  const room = await open({
    start: (m) => void m.spawn("Ghoul", { x: 500, y: 500 }),
    commands: {
      strike(m) {
        for (const ghoul of m.all("Ghoul")) {
          m.remove(ghoul);
          ghoul.teleport({ x: 600, y: 600 });
          ghoul.goTo({ x: 700, y: 700 });
          ghoul.setBody({ radius: 50 });
          ghoul.setHeight(5);
          ghoul.setFacing(5);
        }
        throw new Refusal("no");
      },
    },
  });
  const ann = await room.join("ann");
  await room.tick(2);
  await expect(ann.command("strike", {})).rejects.toThrow("no");
  const left = room.match.all("Ghoul").map((g) => [g.x, g.y, g.z, g.yaw, g.radius, g.isWalking]);
  expect(left).toEqual([[500, 500, 0, 0, 12, false]]);
});

test("a player's own field survives the veto that changes their other fields", async () => {
  const room = await open({
    allowState: (_, knight, { motto }) => ++knight.state.gold > 0 && motto !== "rude",
    posted: (m, data) => Uint8Array.of(...data, m.players.length),
  });
  const ann = await room.join("ann");
  for (const motto of ["onward", "rude"])
    await ann.send(fromClient.setState.op, {
      state: Buffer.from(Knight.encode({ motto })).toString("base64"),
    });
  expect(ann.hero.state).toMatchObject({ motto: "onward", gold: 2 });
  expect(await room.post(Uint8Array.of(7))).toEqual(Uint8Array.of(7, 1));
});

test("rules with a hook that would never be called are refused", async () => {
  await expect(open({ onJoin() {} } as Hooks)).rejects.toThrow("onJoin is not a hook");
  await expect(open({ commands: {} } as Hooks)).rejects.toThrow("the rules need commands.strike");
  await expect(open({}, {}, { preset: "cript" })).rejects.toThrow('the nearest is "crypt"');
});

test("a call that never returns is broken off, and the other matches are answered", async () => {
  const sent: FromWorker[] = [];
  const session = new Session({
    definition: define({
      tick(m) {
        while (m.key === "spins");
      },
    }) as never,
    hello: { game: "crypt", files: [], code: new Uint8Array(0) },
    guard: new Guard(Number.POSITIVE_INFINITY),
    send: (message) => sent.push(FromWorker.decode(message)),
    onWelcome() {},
  });
  const exchanges = ["before", "spins", "after"].map((key, match) => ({
    match,
    setup: { key },
    calls: [{ hook: Hook.TICK }],
  }));
  // A loaded machine may give the loop so little time that it gets a second try.
  const received = [0, 1].map(() => session.receive(ToWorker.encode({ exchanges })));
  expect(session.working).toBe(2); // A worker that is stopping waits for that.
  await Promise.all(received);
  expect(session.working).toBe(0);
  expect(sent.at(-1)?.results).toMatchObject([
    { dropped: false, answers: [{ stuck: false }] },
    { dropped: true, answers: [{ stuck: true }] },
    { dropped: false, answers: [{ stuck: false }] },
  ]);
});

test("random numbers are the blocks that the protocol describes", async () => {
  const { createHash } = await import("node:crypto");
  const seed = new Uint8Array(16).fill(9);
  const random = new Random(seed);
  for (const n of [0, 1]) {
    const block = createHash("sha256")
      .update(seed)
      .update(Uint8Array.of(n, 0, 0, 0))
      .digest();
    for (let i = 0; i < 8; i++) expect(random.float() * 2 ** 32).toBe(block.readUInt32LE(4 * i));
  }
});
