import { create } from "@bufbuild/protobuf";
import { describe, expect, test } from "vitest";
import { fixed, Runner, rng, smooth, wire } from "../src/index.js";
import { Chase } from "./chase.js";
import { Sim } from "./sim.js";

const ownOps = (sim: Sim) =>
  sim.turns.flatMap(({ inputs }) => inputs.flatMap(({ slot, ops }) => (slot === 2 ? [] : ops)));

function expectTrueChecksums(sim: Sim, from = 0): void {
  const checksums = sim.sent.slice(from).filter((message) => message.type === "checksum");
  expect(checksums.length).toBeGreaterThan(10);
  for (const { turn = 0, value } of checksums) {
    expect(value, `turn ${turn}`).toBe(
      new fixed.Checksum().bytes(sim.states[turn] ?? new Uint8Array()).sum(),
    );
  }
}

describe.each(["optimistic", "strict"])("a runner in a %s match", (mode) => {
  test.each([1, 2, 3, 4, 5, 6])("applies or drops each op once, through outages (seed %i)", (seed) => {
    const random = new rng.Stream(seed, 1);
    const sim = new Sim(
      { mode, seed, roundTripMs: random.between(10, 400), jitterMs: 80 },
      { rollback: (seed % 2) * 6 },
    );
    let queued = 0;
    const act = () => random.chance(1, 8) && sim.runner.queue(new TextEncoder().encode(String(queued++)));
    for (let outage = 0; outage < 5; outage++) {
      sim.run(random.between(500, 3000), act);
      sim.disconnect();
      sim.run(random.between(50, 1500), act);
      if (seed > 3) sim.reseat();
      sim.reconnect();
    }
    sim.run(6000);
    const dropped = sim.events.flatMap((event) => (event.type === "dropped" ? event.ops : []));
    const fates = [...ownOps(sim), ...dropped].map((op) => Number(new TextDecoder().decode(op)));
    expect(fates.sort((a, b) => a - b)).toEqual([...Array(queued).keys()]);
    expect(dropped.length).toBeLessThan(queued / 10);
    expectTrueChecksums(sim);
  });

  test("adapts its input delay to the round trip", () => {
    const sim = new Sim({ mode, roundTripMs: 20 });
    sim.run(3000);
    expect(sim.runner.inputDelay).toBeLessThanOrEqual(2);
    sim.link.roundTripMs = 400;
    sim.run(20_000);
    expect(Math.abs(sim.runner.progress.roundTripMs - 400)).toBeLessThan(25);
    expect(sim.runner.inputDelay).toBeGreaterThanOrEqual(5);
  });

  test("mispredicts at a 300 ms round trip, and checksums only confirmed turns", () => {
    const sim = new Sim({ mode, roundTripMs: 300 }, { rollback: 6 });
    sim.run(10_000);
    expect(sim.runner.progress.rollbacks).toBeGreaterThan(5);
    expect(sim.runner.progress.shown).toBeGreaterThan(sim.runner.progress.confirmed);
    expectTrueChecksums(sim);
  });
});

test("equal ops are not doubled when an input is lost", () => {
  const sim = new Sim({ mode: "optimistic", roundTripMs: 50 });
  sim.run(1000);
  sim.inputsToDrop = 1;
  sim.runner.queue(Uint8Array.of(1));
  sim.run(100);
  for (const op of [1, 2]) sim.runner.queue(Uint8Array.of(op));
  sim.run(3000);
  expect(ownOps(sim).map(([op]) => op)).toEqual([1, 2, 1]);
});

test("ten turns a second draw smoothly at sixty frames", () => {
  const sim = new Sim({ mode: "optimistic", roundTripMs: 100, jitterMs: 40 });
  sim.run(3000);
  const drawn: number[] = [];
  sim.run(20_000, () => drawn.push(sim.runner.progress.shown + sim.runner.fraction));
  const steady = drawn.slice(1).filter((at, i) => Math.abs((at - (drawn[i] ?? 0)) / 0.16 - 1) < 0.1);
  expect(steady.length / drawn.length).toBeGreaterThan(0.95);
});

test("catching up takes a bounded number of steps a frame, and sends no flood", () => {
  const sim = new Sim({ mode: "optimistic", roundTripMs: 40 });
  sim.run(1000);
  sim.disconnect();
  sim.run(200_000);
  sim.reconnect();
  const sentBefore = sim.sent.length;
  let { confirmed } = sim.runner.progress;
  sim.run(2000, () => {
    expect(sim.runner.progress.confirmed - confirmed).toBeLessThanOrEqual(32);
    confirmed = sim.runner.progress.confirmed;
  });
  expect(sim.runner.progress.behind).toBeLessThan(3);
  expect(sim.sent.length - sentBefore).toBeLessThan(30);
});

test("a desync is repaired from a snapshot", () => {
  const sim = new Sim({ mode: "optimistic", roundTripMs: 60 });
  sim.run(3000);
  sim.game.score++;
  sim.tell({ type: "desync", ...create(wire.DesyncSchema, { turn: 30, slots: [1] }) });
  sim.run(1000);
  const repaired = sim.sent.length;
  sim.run(3000);
  expect(sim.sent.filter(({ type }) => type === "resync")).toHaveLength(1);
  expectTrueChecksums(sim, repaired);
});

test("a wanted snapshot is uploaded", () => {
  const sim = new Sim({ mode: "optimistic", roundTripMs: 60 });
  sim.run(5000);
  sim.tell({ type: "snapshotWanted", ...create(wire.SnapshotWantedSchema, { turn: 20 }) });
  sim.run(200);
  expect(sim.sent.filter((message) => message.type === "snapshot" && message.data)).toMatchObject([
    { turn: 20, offset: 0, data: sim.states[20] },
  ]);
});

test("End follows the last turn, and ops that no turn will hold come back", () => {
  const sim = new Sim({ mode: "optimistic", roundTripMs: 300 }, { rollback: 6 });
  sim.run(2000);
  const last = sim.turns.length;
  sim.tell({ type: "end", ...create(wire.EndSchema) });
  sim.runner.queue(Uint8Array.of(1));
  sim.online = false;
  sim.run(1000);
  expect(sim.events.map(({ type }) => type)).toEqual(["start", "dropped", "end"]);
  expect(sim.game.save()).toEqual(sim.states[last]);
  expect(() => sim.runner.queue(Uint8Array.of(1))).toThrow("closed");
});

test("bad input to a runner is named", () => {
  const sim = new Sim({ mode: "strict", roundTripMs: 0 });
  expect(() => sim.runner.queue(new Uint8Array(1025))).toThrow("limit of 1024");
  expect(() => sim.runner.update(Number.NaN)).toThrow("milliseconds");
  expect(() => new Runner(sim, () => sim.game, { rollback: -1 })).toThrow("rollback");
  sim.welcome.label = '{"tick_rate": 10, "lockstep": null}';
  expect(() => new Runner(sim, () => sim.game)).toThrow("no lockstep");
});

describe("the sync test", () => {
  const turns = Array.from({ length: 40 }, (_, i) => create(wire.TurnSchema, { turn: i + 1 }));

  test("passes a deterministic game", () => {
    expect(() => smooth.syncTest(new Chase({ seed: 7 }), turns)).not.toThrow();
  });

  test("catches private randomness", () => {
    const unsaved = new rng.Stream(1, 0);
    class Gambler extends Chase {
      override step(turn: wire.Turn): void {
        super.step(turn);
        if (turn.turn >= 17) this.score += unsaved.below(1000);
      }
    }
    expect(() => smooth.syncTest(new Gambler({ seed: 7 }), turns)).toThrow(/^turn 17 .*\n +byte 24: /);
  });

  test("catches an order that a load does not keep", () => {
    let units = new Set<number>();
    const game: smooth.Game = {
      step({ turn }) {
        units.add(100 - turn);
        if (turn === 12) units.delete([...units][0] ?? 0); // The oldest, until a load has sorted them.
      },
      save: () => Uint8Array.from(units).sort(),
      load(state) {
        units = new Set(state);
      },
    };
    expect(() => smooth.syncTest(game, turns)).toThrow(/^turn 12 /);
  });
});
