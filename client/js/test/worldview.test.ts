// What the shared cases of drawing.txt cannot hold.
import { create } from "@bufbuild/protobuf";
import { expect, test } from "vitest";
import { type Event, Local, Walls, type WorldLink, WorldView, wire } from "../src/index.js";

test("walls are fetched until they come", async () => {
  const world = { authority: "client", max_speed: 500, bounds: [-900, -900, 900, 900], map: "yard" };
  const first = create(wire.WorldSchema, { tick: 1, radius: 10, entered: [{ id: 1 }] });
  const inbox: Event[] = [{ ...first, type: "world" }];
  const points: [number, number][] = [
    [150, -500],
    [170, -500],
    [170, 500],
    [150, 500],
  ];
  let [fetches, faults] = [0, 0];
  const link: WorldLink = {
    welcome: create(wire.WelcomeSchema, { entity: 1, label: JSON.stringify({ tick_rate: 20, world }) }),
    poll: () => inbox.shift(),
    send: () => true,
    map: () =>
      ++fetches === 1 ? Promise.reject(new Error("no answer")) : Promise.resolve(new Walls([{ points }])),
  };
  const view = new WorldView(link);
  for (let now = 0; now <= 3000; now += 100) {
    faults += view.update(now).filter(({ type }) => type === "fault").length;
    await Promise.resolve();
    if (view.walls) view.steer(1, 0);
  }
  expect([faults, fetches, Math.round(view.own?.x ?? 0)]).toEqual([1, 2, 140]);
});

test("the walls follow the doors", async () => {
  const world = { authority: "client", bounds: [-900, -900, 900, 900], map: "yard" };
  const inbox: Event[] = [];
  const view = new WorldView({
    welcome: create(wire.WelcomeSchema, { entity: 1, label: JSON.stringify({ tick_rate: 20, world }) }),
    poll: () => inbox.shift(),
    send: () => true,
    map: () => Promise.resolve(new Walls([{ points: [[150, 0]], door: "gate" }])),
  });
  const seen = [];
  for (const [tick, doors] of [{ opened: [0] }, { closed: [0] }, { opened: [0] }].entries()) {
    inbox.push({ ...create(wire.WorldSchema, { tick, ...doors }), type: "world" }); // The first comes before the walls do.
    view.update(tick * 50);
    await Promise.resolve();
    seen.push(view.walls?.isOpen("gate"));
  }
  expect(seen).toEqual([true, false, true]);
});

test("a match with no world has no view", () => {
  expect(() => new WorldView(new Local())).toThrow("no world");
});
