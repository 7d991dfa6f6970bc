import { expect, test } from "vitest";
import { Sim } from "./sim.js";

const numbered = (turn: number) => Uint8Array.of(turn % 256);

test.each(["optimistic", "strict"])("held input fills each %s turn once, through jitter", (mode) => {
  const sim = new Sim(
    { mode, tickRate: 60, roundTripMs: 20, jitterMs: 30 },
    { input: numbered, rollback: 8 },
  );
  sim.run(60_000);
  const own = sim.turns.map(({ inputs }) => inputs.find(({ slot }) => slot === 1)?.ops ?? []);
  expect(own.length).toBeGreaterThan(3000);
  expect(own.filter((ops) => ops.length === 0).length).toBeLessThan(own.length / 100);
  expect(own.filter((ops, i) => ops.length > 1 || ops.some(([op]) => op !== (i + 1) % 256))).toEqual([]);
});

test("a hidden tab does not slow a strict match, and is waited for again once it is seen", () => {
  const sim = new Sim({ mode: "strict", tickRate: 30, roundTripMs: 40 });
  sim.run(2000);
  sim.frameMs = 1000;
  sim.run(3000);
  const before = sim.turns.length;
  sim.run(20_000);
  expect(sim.turns.length - before).toBeGreaterThan(590);
  sim.frameMs = 16;
  sim.run(2000);
  expect(sim.runner.progress.behind).toBeLessThan(3);
  expect(sim.sent.filter((message) => message.type === "input").at(-1)?.idle).toBeFalsy();
});
