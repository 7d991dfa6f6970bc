import { readFileSync } from "node:fs";
import { create, fromJson, toJson } from "@bufbuild/protobuf";
import { describe, expect, test } from "vitest";
import { Shopper, Stall } from "../../../internal/dev/stall/generated/game.js";
import { Commands } from "../src/client/commands.js";
import { View } from "../src/client/view.js";
import { applyDelta } from "../src/declared/delta.js";
import { declared, rng, smooth, wire } from "../src/index.js";
import { decode } from "../src/wire/encoding.js";
import { commandMemoryMs } from "../src/wire/limits.js";

const read = (path: string) => JSON.parse(readFileSync(new URL(`../../../${path}`, import.meta.url), "utf8"));
const bytes = (hex: string) => Uint8Array.from(Buffer.from(hex, "hex"));

describe("deltas", () => {
  const { deltas, malformed } = read("internal/schema/testdata/vectors.json");

  test("give what the vectors say", () => {
    for (const { old, delta, new: want } of deltas)
      expect(applyDelta(bytes(old), bytes(delta))).toEqual(bytes(want));
    for (const { name, old, delta } of malformed)
      expect(() => applyDelta(bytes(old), bytes(delta)), name).toThrow(declared.DecodeError);
  });

  test("that are damaged fit or are refused", () => {
    const random = new rng.Stream(1, 0);
    for (let i = 0; i < 5000; i++) {
      const { old, delta } = deltas[i % deltas.length];
      const damaged = bytes(delta);
      if (damaged.length > 0) damaged[random.below(damaged.length)] = random.below(256);
      try {
        applyDelta(bytes(old), damaged);
      } catch (error) {
        expect(error).toBeInstanceOf(declared.DecodeError);
      }
    }
  });
});

test.each(["protobuf", "json"] as const)("the parts of a tick in %s give whole states", (encoding) => {
  const { own, ticks } = read("wire/testdata/declared.json");
  const plain = (world?: wire.World) => {
    // Of an entity's changes in one tick, the last stands.
    if (world) world.changed = [...new Map(world.changed.map((change) => [change.id, change])).values()];
    for (const list of [world?.entered, world?.moved, world?.changed]) list?.sort((a, b) => a.id - b.id);
    world?.left.sort((a, b) => a - b);
    return world && toJson(wire.WorldSchema, world);
  };
  const view = new View();
  view.restart(own);
  for (const tick of ticks) {
    const parts = tick[encoding].map((part: string) =>
      encoding === "json"
        ? fromJson(wire.WorldSchema, part)
        : decode(encoding, wire.WorldSchema, Buffer.from(part, "base64")),
    );
    const given = parts.flatMap((part: wire.World) => view.apply(part) ?? []);
    expect(given.map(plain)).toEqual([plain(fromJson(wire.WorldSchema, tick.world))]);
  }
});

test("an interpolator tells of typed states when their tick is drawn", () => {
  const heard: string[] = [];
  const view = new smooth.Interpolator();
  view.onEnter(Shopper, (_, { hat }) => heard.push(`a ${hat} appears`));
  view.onLeave(Shopper, (_, { hat }) => heard.push(`a ${hat} is gone`));
  view.onChange(Shopper, "apples", (_, old, now) => heard.push(`${now.apples - old.apples} more apples`));
  view.onChange(Stall, "sold", (_, __, now) => heard.push(`${now.sold} sold`));

  const shopper = (hat: string, apples: number) => ({ id: 1, state: Shopper.encode({ hat, apples }) });
  for (const update of [
    { tick: 1, entered: [shopper("cap", 1), { id: 2, kind: 1 }] },
    { tick: 2, changed: [shopper("fez", 1)], matchState: Stall.encode({ sold: 9 }) },
    { tick: 3, changed: [shopper("fez", 4)] },
    { tick: 4, left: [1, 2] },
  ])
    view.receive(create(wire.WorldSchema, update));

  view.at(2.9);
  expect([view.stateOf(Shopper, 1), view.stateOf(Shopper, 2), view.matchState(Stall)]).toEqual([
    { hat: "fez", apples: 1 },
    undefined,
    { sold: 9 },
  ]);
  expect(heard.splice(0)).toEqual(["a cap appears", "9 sold"]);
  view.at(4);
  expect(heard).toEqual(["3 more apples", "a fez is gone"]);
});

describe("commands", () => {
  const welcome = (lastCommand: number) => create(wire.WelcomeSchema, { lastCommand });
  const request = { data: new Uint8Array() };

  test("are sent until they are answered, and may then be undone once", async () => {
    const commands = new Commands();
    const reply = commands.add(request);
    expect([0, 999, 1000].map((now) => commands.due(now).length)).toEqual([1, 0, 1]);
    expect([commands.welcomed(welcome(0), 1001), commands.due(1001).length]).toEqual([0, 1]);
    commands.take(create(wire.ReplySchema, { seq: 1, data: Uint8Array.of(7) }), 1002);
    expect(await reply).toEqual(Uint8Array.of(7));
    expect([commands.welcomed(welcome(0), 2000), commands.welcomed(welcome(0), 2000)]).toEqual([1, 0]);
    void commands.add(request);
    expect(commands.due(2000)).toMatchObject([{ seq: 2, answered: 1 }]);
  });

  test.each([
    ["unknown not_run", (commands: Commands) => commands.abandon("travel", 1)],
    ["not_run not_run", (commands: Commands) => commands.abandon("travel", 0)],
    ["unknown unknown", (commands: Commands) => commands.welcomed(welcome(0), commandMemoryMs)],
  ])("that are open can fail as %s", async (want, interrupt) => {
    const commands = new Commands();
    const codes = [commands.add(request), commands.add(request)].map((reply) =>
      reply.catch(({ code }) => code),
    );
    commands.due(0);
    interrupt(commands);
    expect((await Promise.all(codes)).join(" ")).toBe(want);
  });
});
