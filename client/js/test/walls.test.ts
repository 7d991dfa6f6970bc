import { readFileSync } from "node:fs";
import { create } from "@bufbuild/protobuf";
import { expect, test } from "vitest";
import { Space, smooth, Walls, wire } from "../src/index.js";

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

const gate = new Walls([
  {
    points: [
      [300, -900],
      [300, 9000],
    ],
    door: "gate",
  },
]);

test("a prediction heeds the radius, doors and dashes that the server names", () => {
  const predictor = new smooth.SteerPredictor({
    entity: 1,
    tickRate: 10,
    maxSpeed: 100,
    bounds: [-9000, -9000, 9000, 9000],
  });
  predictor.receive(world({ tick: 0, entered: [{ id: 1, x: 250, y: 0 }], radius: 16, closed: [0] }), 0);
  predictor.setWalls(gate);
  predictor.steer(1000, 0, 0);
  expect(predictor.at(600)).toEqual({ x: 284, y: 0 });
  predictor.receive(world({ tick: 6, seq: 1, seqTick: 1, moved: [{ id: 1, x: 284 }], opened: [0] }), 600);
  expect(predictor.at(1000)?.x).toBeCloseTo(324);
  // It is longer than an error that snaps.
  const dash = { dashTicks: 2, dashX: -1600, dashY: 0 };
  predictor.receive(world({ tick: 10, seq: 1, seqTick: 1, moved: [{ id: 1, x: -486 }], ...dash }), 1000);
  expect(predictor.at(1000)?.x).toBeCloseTo(324);
  expect(predictor.at(1600)?.x).toBeCloseTo(-486 - 1600 + 40, -1);
});

test("a dash that the game foresees starts at once", () => {
  const predictor = new smooth.SteerPredictor({
    entity: 1,
    tickRate: 10,
    maxSpeed: 100,
    bounds: [0, 0, 900, 900],
  });
  predictor.receive(world({ tick: 0, entered: [{ id: 1 }] }), 0);
  predictor.dash(400, 0, 4, 100);
  expect(predictor.at(200)).toEqual({ x: 100, y: 0 });
});

test("a client that moves itself stops its rim at a door, and names the epoch of its last Correction", () => {
  const predictor = new smooth.MovePredictor(1);
  predictor.setWalls(gate);
  predictor.receive(world({ tick: 1, entered: [{ id: 1, x: 250, y: 0 }], radius: 16 }));
  predictor.step(100, 0);
  expect(predictor.move()).toMatchObject({ x: 284, epoch: 0 });
  predictor.correct(create(wire.CorrectionSchema, { seq: 1, x: 280, epoch: 3 }), 0);
  predictor.receive(world({ tick: 2, opened: [0] }));
  predictor.step(100, 0);
  expect(predictor.move()).toMatchObject({ x: 380, epoch: 3 });
});

test("a space refuses damaged bytes and unknown doors, and stays as it was", () => {
  const space = new Space(gate, 20);
  space.add(1, { x: 0.5, y: 0, radius: 10, speed: 100 }).goTo({ x: 500, y: 0 });
  space.step();
  const saved = space.save();
  for (let length = 1; length < saved.length; length++)
    expect(() => space.load(saved.slice(0, length))).toThrow("damaged");
  expect(() => space.load(Uint8Array.of(4))).toThrow("version 2");
  expect(() => space.setDoor("gaet", true)).toThrow('no door "gaet"; the doors are: gate');
  expect(space.save()).toEqual(saved);
});
