import { create } from "@bufbuild/protobuf";
import { expect, test } from "vitest";
import { fixed, type RunnerOptions, wire } from "../src/index.js";
import { Sim } from "./sim.js";

const sum = (state?: Uint8Array) => new fixed.Checksum().bytes(state ?? new Uint8Array()).sum();
const repairs = (sim: Sim) => sim.events.filter((event) => event.type === "repair");

function playing(options?: RunnerOptions): Sim {
  const sim = new Sim({ mode: "optimistic", roundTripMs: 60 }, options);
  sim.run(3000);
  return sim;
}

/** Names the runner for its latest checksum, beside those of some other players. */
function accuse(sim: Sim, others: (turn: number) => number[]): void {
  sim.run(500);
  const { turn = 0, value } = sim.sent.filter((message) => message.type === "checksum").at(-1) ?? {};
  const checksums = [value, ...others(turn)].map((value, i) => ({ slot: i + 1, value }));
  sim.tell({ type: "desync", ...create(wire.DesyncSchema, { turn, slots: [1], checksums }) });
  sim.run(1000);
}

test("a repair comes with its evidence", () => {
  const sim = playing();
  sim.game.score++;
  accuse(sim, (turn) => [sum(sim.states[turn]), sum(sim.states[turn])]);
  const [repair] = repairs(sim);
  expect(repair?.outcome).toBe("repaired");
  expect(repair?.after).toEqual(sim.states[repair?.desync.turn ?? 0]);
  expect(sum(repair?.before)).toBe(repair?.desync.checksums[0]?.value);
  expect(sim.runner.stateAt(repair?.desync.turn ?? 0)).toEqual(repair?.before);
});

test("an opponent's lies cost little, and repeat no confirmed turn", () => {
  const heard: number[] = [];
  const sim = playing({ confirmed: ({ turn }) => heard.push(turn) });
  for (let i = 0; i < 20; i++) accuse(sim, () => [7]);
  expect(repairs(sim)[0]?.outcome).toBe("unchanged");
  expect(sim.sent.filter(({ type }) => type === "resync").length).toBeLessThan(10);
  expect(heard).toEqual(heard.map((_, i) => i + 1));
});
