import type { Vec as FixedVec } from "../fixed/vec.js";
import { Stream as RngStream } from "../rng/stream.js";
import { Type } from "./type.js";

/** `douki.Vec`. */
export const Vec = new Type<FixedVec>("Vec", { lockstep: true }, () => [
  { number: 1, name: "x", property: "x", type: "sfixed32" },
  { number: 2, name: "y", property: "y", type: "sfixed32" },
]);

/** `douki.Stream`. */
export const Stream = new Type<RngStream>(
  "Stream",
  { lockstep: true, blank: () => new RngStream(0, 0) },
  () =>
    ["seed", "id", "turn", "entity", "n"].map((name, i) => ({
      number: i + 1,
      name,
      property: name,
      type: "uint32",
    })),
);
