import { create, type MessageInitShape } from "@bufbuild/protobuf";
import { expect, test } from "vitest";
import { rng, smooth, wire } from "../src/index.js";

const frameMs = 16;
const world = (fields: MessageInitShape<typeof wire.WorldSchema>) => create(wire.WorldSchema, fields);
const correction = (seq: number, x: number) => create(wire.CorrectionSchema, { seq, x });

/** One player's screen and a 10 Hz server that moves the player along x, 100 ± 40 ms apart. */
class Scene {
  readonly buffer = new smooth.Buffer(10);
  readonly view = new smooth.Interpolator();
  readonly own = new smooth.SteerPredictor({
    entity: 1,
    tickRate: 10,
    maxSpeed: 500,
    bounds: [-1e6, 0, 1e6, 0],
  });
  readonly server = { tick: 0, x: 0, dx: 0, seq: 0, seqTick: 0, wall: Infinity };
  readonly #lanes: Record<"up" | "down", { due: number; deliver: () => void }[]> = { up: [], down: [] };
  readonly #random: rng.Stream;
  now = 0;
  delay = 100;

  constructor(seed: number) {
    this.#random = new rng.Stream(seed, 0);
    this.#send(world({ entered: [{ id: 1 }] }));
    this.film(1000, () => 0);
  }

  interpolated = () => this.view.at(this.buffer.tick(this.now))[0]?.x ?? NaN;
  predicted = () => this.own.at(this.now)?.x ?? NaN;

  steer(dx: number): void {
    const { seq } = this.own.steer(dx, 0, this.now);
    this.#carry("up", () => Object.assign(this.server, { dx, seq, seqTick: this.server.tick + 1 }));
  }

  /** Plays for a while, and returns the speed between each two frames as a share of the top speed. */
  film(ms: number, x: () => number): number[] {
    const frames: number[] = [];
    for (const end = this.now + ms; this.now < end; this.now += 4) {
      for (const lane of Object.values(this.#lanes)) {
        while (lane[0] && lane[0].due <= this.now) lane.shift()?.deliver();
      }
      if (this.now > 0 && this.now % 100 === 0) this.#tick();
      if (this.now % frameMs === 0) frames.push(x());
    }
    return frames.slice(1).map((to, i) => (to - (frames[i] ?? NaN)) / (frameMs / 2));
  }

  #tick(): void {
    const tick = ++this.server.tick;
    const { dx, seq, seqTick, wall } = this.server;
    const x = Math.min(this.server.x + dx / 20, wall);
    if (x !== this.server.x) this.#send(world({ tick, seq, seqTick, moved: [{ id: 1, x }] }));
    else if (tick === seqTick) this.#carry("down", () => this.own.correct(correction(seq, x), this.now));
    this.server.x = x;
  }

  #send(update: wire.World): void {
    this.#carry("down", () => {
      this.buffer.arrived(update.tick, this.now);
      this.view.receive(update);
      this.own.receive(update, this.now);
    });
  }

  #carry(lane: "up" | "down", deliver: () => void): void {
    this.#lanes[lane].push({ due: this.now + this.delay + this.#random.between(-40, 40), deliver });
  }
}

test.each([1, 2, 3])("constant speed is drawn evenly through jitter, seed %i", (seed) => {
  const scene = new Scene(seed);
  scene.steer(1000);
  scene.film(1000, scene.interpolated);
  const speeds = scene.film(60_000, scene.interpolated);
  expect(speeds.filter((speed) => Math.abs(speed - 1) <= 0.1).length / speeds.length).toBeGreaterThan(0.99);
});

test.each([
  [50, 1.08],
  [280, 0.92],
])("when the delay goes from 200 to %i ms, the buffer heads for %f times true speed", (delay, limit) => {
  const scene = new Scene(1);
  scene.delay = 200;
  scene.steer(1000);
  scene.film(5000, scene.interpolated);
  scene.delay = delay;
  const speeds = scene.film(5000, scene.interpolated);
  expect(speeds.filter((speed) => Math.abs(speed - limit) < 0.06).length).toBeGreaterThan(20);
});

test("an entity stops exactly, and sets off after a rest without a jump", () => {
  const scene = new Scene(1);
  scene.server.wall = 10;
  scene.steer(1000);
  scene.film(5000, scene.interpolated);
  expect(scene.interpolated()).toBe(10);
  scene.server.wall = Infinity;
  expect(Math.max(...scene.film(1000, scene.interpolated))).toBeCloseTo(1, 1);
});

test("changes show at their tick, and a shot names the nearest", () => {
  const view = new smooth.Interpolator();
  view.receive(world({ tick: 1, entered: [{ id: 2, x: 10 }] }));
  view.receive(world({ tick: 51, moved: [{ id: 2, x: 20 }, { id: 99 }], entered: [{ id: 1 }] }));
  view.receive(world({ tick: 52, left: [1], changed: [{ id: 2, state: Uint8Array.of(7) }] }));
  const seen = (tick: number) =>
    `${view.at(tick).map((e) => `${e.id}[${e.state}] at ${e.x}`)}; ${view.shown()}`;
  expect([50.25, 50.75, 51, 900].map(seen)).toEqual([
    "2[] at 12.5; 1",
    "2[] at 17.5; 51",
    "1[] at 0,2[] at 20; 51",
    "2[7] at 20; 52",
  ]);
});

test("waiting updates are bounded, and survive a restart of the ticks", () => {
  const view = new smooth.Interpolator();
  view.receive(world({ tick: 1, entered: [{ id: 1 }] }));
  for (let x = 1; x <= 1000; x++) view.receive(world({ tick: x + 1, moved: [{ id: 1, x }] }));
  expect(view.at(0)[0]?.x).toBe(1000 - 256);
  view.receive(world({ tick: 1, moved: [{ id: 1, x: 2000 }] }));
  expect(view.at(0.5)[0]?.x).toBe(1500);
});

test.each([1, 2, 3])("steering shows at once and ends where the server says, seed %i", (seed) => {
  const scene = new Scene(seed);
  scene.steer(1000);
  for (const speed of scene.film(2000, scene.predicted)) expect(speed).toBeCloseTo(1);
  for (const dx of [-1000, 400, 0]) {
    scene.steer(dx);
    expect(Math.max(...scene.film(1232, scene.predicted).map(Math.abs))).toBeLessThan(4);
  }
  expect(Math.abs(scene.predicted() - scene.server.x)).toBeLessThanOrEqual(smooth.defaultEasing.ignore);
});

test("steering into a silent wall does not run away", () => {
  const scene = new Scene(1);
  scene.server.wall = 300;
  scene.steer(1000);
  scene.film(10_000, scene.predicted);
  expect(scene.predicted()).toBeLessThan(800);
});

test.each([
  [4, [7, 7, 7]],
  [100, [7, 57, 107]],
  [900, [907, 907, 907]],
])("a correction of %i keeps later steps, and is drawn as %j", (wrongBy, drawn) => {
  const own = new smooth.MovePredictor(1);
  expect([own.at(0), own.move()]).toEqual([undefined, undefined]);
  own.receive(world({ entered: [{ id: 1 }] }));
  const refused = own.move();
  own.step(7, 0);
  own.correct(correction(refused?.seq ?? 0, wrongBy), 0);
  expect([0, 80, 2000].map((now) => own.at(now)?.x)).toEqual(drawn);
  expect(own.move()?.x).toBe(wrongBy + 7);
});

const twoEnter = world({ tick: 1, entered: [{ id: 1 }, { id: 2 }] });
const oneJumps = world({ tick: 2, moved: [1, 2].map((id) => ({ id, x: 100 })), jumped: [1] });

test("a jump is never drawn on its way", () => {
  const view = new smooth.Interpolator();
  view.receive(twoEnter);
  view.receive(oneJumps);
  const drawn = [1.25, 1.75, 2].map((tick) => view.at(tick).map(({ x }) => x));
  expect(drawn.join(" ")).toBe("0,25 0,75 100,100");
});

test.each([
  { entity: 1, x: 100 },
  { entity: 2, x: 0 },
])("the player's own move is eased unless it is a jump: entity $entity", ({ entity, x }) => {
  const steered = new smooth.SteerPredictor({
    entity,
    tickRate: 10,
    maxSpeed: 500,
    bounds: [0, 0, 1e3, 1e3],
  });
  steered.receive(twoEnter, 0);
  steered.receive(oneJumps, 100);
  const moving = new smooth.MovePredictor(entity);
  moving.receive(twoEnter);
  moving.correct(correction(0, 100), 100);
  moving.receive(oneJumps);
  expect([steered.at(100)?.x, moving.at(100)?.x]).toEqual([x, x]);
});
