/**
 * Fixed-point numbers and vectors whose results are the same on every machine, bit for bit with Go and C#.
 *
 * A `Num` is a signed 32-bit count of steps of 1/65536. Adding and subtracting wrap; all else rounds
 * toward zero and stops at `min` or `max`.
 * @module
 */
export { Checksum } from "./checksum.js";
export * from "./num.js";
export { format, parse } from "./text.js";
export { atan2, cos, halfPi, pi, sin, twoPi } from "./trig.js";
export type { Vec } from "./vec.js";
export * as vec from "./vec.js";
export type { Vec3 } from "./vec3.js";
export * as vec3 from "./vec3.js";
