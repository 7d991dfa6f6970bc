import { type Key, SortedMap } from "./map.js";
import { DecodeError, type Reader, wireTypes } from "./reader.js";
import { type Scalar, type ScalarName, scalars } from "./scalars.js";
import { type AnyType, type Field, type Fields, unknownFields, zeroOf } from "./type.js";
import type { Writer } from "./writer.js";

/** How deep messages may nest. The outermost counts, and so does a map's entry. */
const maxDepth = 32;
const tooDeep = `messages nest more than ${maxDepth} deep`;

const wireTypeOf = (type: Field["type"]) =>
  typeof type === "string" ? scalars[type].wireType : wireTypes.delimited;
const tagOf = (number: number, wireType: number) => number * 8 + wireType;

/** Names an element in a path, as in `units[17]` and `scores["ann"]`. */
export function subscript(key: Key): string {
  return `[${typeof key === "string" ? JSON.stringify(key) : key}]`;
}

/** A value that its field cannot hold. Its path is built as the error goes up, so that encoding needs none. */
class Unfit extends Error {
  path = "";

  static within(step: string, error: unknown): unknown {
    if (error instanceof Unfit) error.path = step + error.path;
    return error;
  }
}

/** Writes fields by number and maps by key, and leaves out what is zero or empty. */
export function encodeInto(to: Writer, type: AnyType, message: Fields): void {
  try {
    writeFields(to, type, message, 1);
  } catch (error) {
    throw error instanceof Unfit ? new RangeError(`${type.name}${error.path}: ${error.message}`) : error;
  }
}

function writeFields(to: Writer, type: AnyType, message: Fields, depth: number): void {
  if (typeof message !== "object" || message === null) throw new Unfit(`${message} is not a ${type.name}`);
  for (const field of type.fields) {
    const value = message[field.property];
    if (value === undefined) continue;
    try {
      if (field.key) writeMap(to, field, value as Iterable<[Key, unknown]>, depth);
      else if (field.list) writeList(to, field, value as unknown[], depth);
      else if (field.optional) writeField(to, field.number, field.type, value, depth);
      else writeUnlessZero(to, field.number, field.type, value, depth);
    } catch (error) {
      throw Unfit.within(`.${field.name}`, error);
    }
  }
  if (message[unknownFields]) to.raw(message[unknownFields]);
}

function writeField(to: Writer, number: number, type: Field["type"], value: unknown, depth: number): void {
  to.varint(tagOf(number, wireTypeOf(type)));
  writeValue(to, type, value, depth);
}

function writeUnlessZero(
  to: Writer,
  number: number,
  type: Field["type"],
  value: unknown,
  depth: number,
): void {
  if (typeof type === "string" && Object.is(value, scalars[type].zero)) return;
  const before = to.length;
  to.varint(tagOf(number, wireTypeOf(type)));
  const start = to.length;
  writeValue(to, type, value, depth);
  if (to.isZeroFrom(start)) to.length = before;
}

function writeList(to: Writer, { number, type }: Field, items: unknown[], depth: number): void {
  if (!Array.isArray(items)) throw new Unfit(`${items} is not a list`);
  const packed = items.length > 0 && wireTypeOf(type) !== wireTypes.delimited;
  if (packed) to.varint(tagOf(number, wireTypes.delimited));
  const start = packed ? to.open() : 0;
  for (let i = 0; i < items.length; i++) {
    try {
      if (packed) writeValue(to, type, items[i], depth);
      else writeField(to, number, type, items[i], depth);
    } catch (error) {
      throw Unfit.within(subscript(i), error);
    }
  }
  if (packed) to.close(start);
}

function writeMap(to: Writer, field: Field, map: Iterable<[Key, unknown]>, depth: number): void {
  for (const [key, value] of map instanceof SortedMap ? map : new SortedMap(map)) {
    to.varint(tagOf(field.number, wireTypes.delimited));
    const start = to.open();
    try {
      writeUnlessZero(to, 1, field.key as ScalarName, key, depth + 1);
      writeUnlessZero(to, 2, field.type, value, depth + 1);
    } catch (error) {
      throw Unfit.within(subscript(key), error);
    }
    to.close(start);
  }
}

function writeValue(to: Writer, type: Field["type"], value: unknown, depth: number): void {
  if (typeof type === "string") {
    const scalar: Scalar = scalars[type];
    if (!scalar.holds(value)) throw new Unfit(`${type} cannot hold the ${typeof value} ${value}`);
    scalar.write(to, value);
    return;
  }
  // Empty messages below the limit are left out, so this catches only one that holds itself.
  if (depth > 2 * maxDepth) throw new Unfit(tooDeep);
  const start = to.open();
  writeFields(to, type, value as Fields, depth + 1);
  to.close(start);
}

/** Reads fields in any order, up to the reader's end. */
export function decodeInto(from: Reader, type: AnyType, message: Fields, depth = 1): Fields {
  let unknown: number[] | undefined;
  while (from.more) {
    const start = from.at;
    const tag = from.tag();
    const field = type.fields.find(({ number }) => number === tag >>> 3);
    if (field) readField(from, field, tag & 7, message, depth);
    else from.skip(tag);
    if (field || type.options.lockstep) continue;
    unknown ??= [...(message[unknownFields] ?? [])];
    for (const byte of from.data.subarray(start, from.at)) unknown.push(byte);
  }
  if (unknown) message[unknownFields] = Uint8Array.from(unknown);
  return message;
}

function readField(from: Reader, field: Field, found: number, message: Fields, depth: number): void {
  const { property, type, list, key } = field;
  const old = message[property];
  if (!key && found === wireTypeOf(type)) {
    if (list) (old as unknown[]).push(readValue(from, type, undefined, depth));
    else message[property] = readValue(from, type, old, depth);
  } else if (found !== wireTypes.delimited || !(list || key)) {
    throw new DecodeError(`${field.name} is written as another type`);
  } else if (key) {
    const entry = readValue(from, entryOf(key, type), undefined, depth) as Fields;
    (old as Map<unknown, unknown>).set(entry.key, entry.value);
  } else {
    const outer = from.open();
    while (from.more) (old as unknown[]).push(readValue(from, type, undefined, depth));
    from.end = outer;
  }
}

/** An entry of a map is a message like any other. */
function entryOf(key: ScalarName, type: Field["type"]): AnyType {
  return {
    name: "entry",
    options: { lockstep: true },
    fields: [
      { number: 1, name: "key", property: "key", type: key },
      { number: 2, name: "value", property: "value", type },
    ],
    blank: () => ({ key: zeroOf(key), value: zeroOf(type) }),
  };
}

function readValue(from: Reader, type: Field["type"], old: unknown, depth: number): unknown {
  if (typeof type === "string") return scalars[type].read(from);
  if (depth === maxDepth) throw new DecodeError(tooDeep);
  const outer = from.open();
  const message = decodeInto(from, type, (old ?? type.blank()) as Fields, depth + 1);
  from.end = outer;
  return message;
}
