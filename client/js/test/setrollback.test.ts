import { expect, test } from "vitest";
import { Sim } from "./sim.js";

test.each(["strict", "optimistic"])("rollback can be switched in the middle of a %s match", (mode) => {
  const sim = new Sim({ mode, roundTripMs: 400 });
  let shown = 0;
  for (const turns of [6, 0, 6, 0]) {
    sim.runner.setRollback(turns);
    sim.run(3000, () => {
      expect(sim.runner.progress.shown).toBeGreaterThanOrEqual(shown);
      shown = sim.runner.progress.shown;
    });
    expect(shown > sim.runner.progress.confirmed).toBe(turns > 0);
  }
  expect(sim.game.save()).toEqual(sim.states[shown]);
  expect(() => sim.runner.setRollback(-1)).toThrow("rollback");
});
