// internal/generate holds the bytes to those of Go and C#.
import { create } from "@bufbuild/protobuf";
import { expect, test } from "vitest";
import { declared, fixed, smooth, wire } from "../src/index.js";

interface Unit {
  at: fixed.Vec;
  hitPoints: number;
  crew: Unit[];
  fame: Map<string, bigint>;
}
const Unit: declared.Type<Unit> = new declared.Type("Unit", { lockstep: true }, () => [
  { number: 1, name: "at", property: "at", type: declared.Vec },
  { number: 2, name: "hit_points", property: "hitPoints", type: "int32" },
  { number: 3, name: "crew", property: "crew", type: Unit, list: true },
  { number: 4, name: "fame", property: "fame", type: "int64", key: "string" },
]);

test("a value that its field cannot hold is refused by its path", () => {
  expect(() => Unit.encode({ crew: [{}, { hitPoints: 1.5 }] })).toThrow(
    new RangeError("Unit.crew[1].hit_points: int32 cannot hold the number 1.5"),
  );
  expect(() => Unit.encode({ hitPoints: 2 ** 31 })).toThrow("2147483648");
  expect(() => Unit.encode({ fame: [["ann", 1n << 63n]] })).toThrow('Unit.fame["ann"]: int64');
  const unit = Unit.create();
  unit.crew.push(unit);
  expect(() => Unit.encode(unit)).toThrow("nest more than 32 deep");
});

test("create fills what is left out, and shares nothing", () => {
  const first = Unit.create({ crew: [{ hitPoints: 3 }] });
  const second = Unit.create(first);
  second.crew[0]?.fame.set("kim", 1n);
  expect(first.crew[0]).toEqual({
    at: { x: 0, y: 0 },
    hitPoints: 3,
    crew: [],
    fame: new declared.SortedMap(),
  });
});

test("a map may change during a walk", () => {
  const map = new declared.SortedMap([40, 10, 30, 20, 50].map((key) => [key, key] as const));
  const walked = [];
  for (const [key] of map) {
    walked.push(key);
    if (key === 10) map.delete(10);
    if (key === 20) map.set(5, 5).set(25, 25).delete(30);
  }
  expect(walked).toEqual([10, 20, 25, 40, 50]);
  expect([...map.values()]).toEqual([5, 20, 25, 40, 50]);
});

test("the sync test names the field", () => {
  class Forgetful extends declared.Game<Unit> {
    steps = 0;
    step() {
      if (++this.steps === 2) this.state.crew.push(Unit.create({ at: { x: fixed.one } }));
      else this.state.crew.push(Unit.create());
    }
  }
  expect(() => smooth.syncTest(new Forgetful(Unit), [create(wire.TurnSchema, { turn: 1 })])).toThrow(
    "\n  crew[0].at.x: 65536, not 0\n",
  );
});
