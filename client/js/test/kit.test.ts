import { expect, test } from "vitest";
import { fixed, rng } from "../src/index.js";

test("the simple generators give their known answers", () => {
  expect(new rng.LCG(6260).float64()).toBe(0.6621461666654795);
  expect(rng.frame(12345, 2)).toBe(0.49290123456790125);
});

test("a restored stream draws the same again", () => {
  const live = new rng.Stream(7, 1).at(2, 3);
  live.uint32();
  const restored = rng.Stream.restore(JSON.parse(JSON.stringify(live.save())));
  expect(restored.uint32()).toBe(live.uint32());
});

const stream = new rng.Stream(1, 1);
const secret = new Uint8Array(32).fill(7);
const commitment = rng.commitment(secret);
const honest = { index: 1, bound: 6, value: rng.drawn(secret, 1, 6) };

test("honest draws verify", () => {
  expect(() => rng.verify(commitment, secret, [honest])).not.toThrow();
});

test.each<[string, () => unknown]>([
  ["the seed is -1", () => new rng.Stream(-1, 0)],
  ["the bound is 0", () => stream.below(0)],
  ["the bound is 2.5", () => stream.below(2.5)],
  ["the upper end is 1", () => stream.between(2, 1)],
  ["the number of times is 0.3", () => stream.chance(0.3, 1)],
  ["the sum of the weights is 0", () => stream.weighted([])],
  ["1.5/1 is not made of 32-bit integers", () => fixed.int(1.5)],
  ['"1,5" is not a decimal number', () => fixed.parse("1,5")],
  ['"40000" is outside the range', () => fixed.parse("40000")],
  ["there is no secret", () => rng.verify(commitment, new Uint8Array(), [])],
  ["does not match the commitment", () => rng.verify(commitment, secret.slice(1), [])],
  ["draw 1 is 6, but", () => rng.verify(commitment, secret, [{ ...honest, value: 6 }])],
  ["draw 1 has a bound of 0", () => rng.verify(commitment, secret, [{ ...honest, bound: 0 }])],
])("bad input is named: %s", (message, call) => expect(call).toThrow(message));
