import { readFileSync } from "node:fs";
import { create } from "@bufbuild/protobuf";
import { expect, test } from "vitest";
import { smooth, Walls, wire } from "../src/index.js";

const world = (fields: Parameters<typeof create<typeof wire.WorldSchema>>[1]) =>
  create(wire.WorldSchema, fields);
const yard = new Walls([
  {
    points: [
      [300, -900],
      [320, -900],
      [320, 9000],
      [300, 9000],
    ],
    height: 50,
  },
]);

test("slides end exactly where the server's do", () => {
  const all = JSON.parse(
    readFileSync(new URL("../../../sync/walls/testdata/slides.json", import.meta.url), "utf8"),
  );
  expect(all.length).toBeGreaterThan(3);
  for (const { walls, bounds, slides } of all) {
    const map = new Walls(walls);
    for (const [x, y, goalX, goalY, z, ...end] of slides) {
      expect(Object.values(map.slide({ x, y }, { x: goalX, y: goalY }, z, bounds))).toEqual(end);
    }
  }
});

test("a steered prediction slides along a wall, at the speed that the server names", () => {
  const predictor = new smooth.SteerPredictor({
    entity: 1,
    tickRate: 10,
    maxSpeed: 500,
    bounds: [0, 0, 9000, 9000],
  });
  predictor.setWalls(yard);
  predictor.receive(world({ tick: 0, entered: [{ id: 1, x: 280, y: 0 }], speed: 1000 }), 0);
  predictor.face(16384);
  expect(predictor.steer(600, 800, 100)).toMatchObject({ yaw: 16384 });
  expect(predictor.at(400)).toEqual({ x: 299, y: 240 });
});

test("a client that moves itself is stopped by a wall that it is not above", () => {
  const predictor = new smooth.MovePredictor(1);
  predictor.setWalls(yard);
  predictor.receive(world({ tick: 1, entered: [{ id: 1, x: 280, y: 0 }] }));
  predictor.step(100, 10);
  expect(predictor.move()).toMatchObject({ x: 299, y: 10 });
  predictor.setPose(50, 7);
  predictor.step(100, 10);
  expect(predictor.move()).toMatchObject({ x: 399, y: 20, z: 50, yaw: 7 });
});

test("height is interpolated, and facing takes the short way round", () => {
  const view = new smooth.Interpolator();
  view.receive(world({ tick: 1, entered: [{ id: 1, yaw: 65000 }] }));
  view.receive(world({ tick: 2, moved: [{ id: 1, z: 10, yaw: 1000 }] }));
  view.at(1.5);
  expect(view.pose(1)).toEqual({ z: 5, yaw: 232 });
});

test("an entity that is sent every third or fourth tick is drawn without a stall", () => {
  const view = new smooth.Interpolator();
  view.receive(world({ tick: 0, entered: [{ id: 1 }] }));
  for (let tick = 3, gap = 3; tick < 100; gap = 7 - gap, tick += gap) {
    view.receive(world({ tick, moved: [{ id: 1, x: 10 * tick }], waits: [gap - 1] }));
  }
  const xs = Array.from({ length: 360 }, (_, frame) => view.at(frame / 4)[0]?.x ?? 0).slice(60);
  for (const [i, x] of xs.slice(1).entries())
    expect(Math.abs((x - (xs[i] ?? 0)) / 2.5 - 1)).toBeLessThan(0.3);
  expect(view.shownFor(1)).toBe(Math.round((xs.at(-1) ?? 0) / 10));
});
