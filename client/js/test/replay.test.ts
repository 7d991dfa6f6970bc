import { create } from "@bufbuild/protobuf";
import { expect, test } from "vitest";
import { gather } from "../src/client/replay.js";
import * as wire from "../src/wire/douki_pb.js";

const page = (turns: number[]) => ({
  label: "{}",
  start: create(wire.StartSchema),
  turns: turns.map((turn) => create(wire.TurnSchema, { turn })),
  end: create(wire.EndSchema),
});

test.each([
  [[2], [3]],
  [[1, 3], []],
  [[1], [3]],
  [[1], [1]],
])("a replay with the turns %j and %j is an error", async (first, second) => {
  await expect(gather([page(first), page(second)])).rejects.toThrow(/has turn \d where turn \d belongs/);
});
