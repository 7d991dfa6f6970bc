/**
 * What the code of `douki generate` stands on. Each message of game.proto is a plain object, and has a `Type`
 * of the same name that creates, encodes and decodes it.
 * @module
 */
export { diff } from "./diff.js";
export { Stream, Vec } from "./known.js";
export { Game, type Op, OpType, opsOf } from "./lockstep.js";
export { SortedMap } from "./map.js";
export { DecodeError } from "./reader.js";
export { type AnyType, type Command, type Field, type Init, Type, type ValueOf } from "./type.js";
