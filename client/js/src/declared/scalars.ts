import { copyBytes } from "../wire/bytes.js";
import { type Reader, wireTypes } from "./reader.js";
import type { Writer } from "./writer.js";

/** A type of protobuf that is not a message. */
export interface Scalar<T = unknown> {
  readonly wireType: number;
  readonly zero: T;
  /** Whether a value would come back from its bytes. A float is rounded, and does. */
  holds(value: unknown): boolean;
  write(to: Writer, value: T): void;
  read(from: Reader): T;
}

const int32 = { zero: 0, holds: (n: unknown) => typeof n === "number" && (n | 0) === n };
const uint32 = { zero: 0, holds: (n: unknown) => typeof n === "number" && n >>> 0 === n };
const int64 = { zero: 0n, holds: (n: unknown) => typeof n === "bigint" && BigInt.asIntN(64, n) === n };
const uint64 = { zero: 0n, holds: (n: unknown) => typeof n === "bigint" && BigInt.asUintN(64, n) === n };
const float = { zero: 0, holds: (n: unknown) => typeof n === "number" };

function scalar<T>(
  wireType: number,
  { zero, holds }: Pick<Scalar<T>, "zero" | "holds">,
  write: Scalar<T>["write"],
  read: Scalar<T>["read"],
): Scalar<T> {
  return { wireType, zero, holds, write, read };
}

/** By their names in a .proto file. An enum is an int32. */
export const scalars = {
  int32: scalar(
    wireTypes.varint,
    int32,
    (to, n) => to.varint(n >>> 0, (n >> 31) >>> 0),
    (from) => from.varint32() | 0,
  ),
  uint32: scalar(
    wireTypes.varint,
    uint32,
    (to, n) => to.varint(n),
    (from) => from.varint32(),
  ),
  sint32: scalar(
    wireTypes.varint,
    int32,
    (to, n) => to.varint(((n << 1) ^ (n >> 31)) >>> 0),
    (from) => {
      const n = from.varint32();
      return (n >>> 1) ^ -(n & 1);
    },
  ),
  fixed32: scalar(
    wireTypes.fixed32,
    uint32,
    (to, n) => to.fixed(4).setUint32(to.length - 4, n, true),
    (from) => from.fixed(4).getUint32(0, true),
  ),
  sfixed32: scalar(
    wireTypes.fixed32,
    int32,
    (to, n) => to.fixed(4).setInt32(to.length - 4, n, true),
    (from) => from.fixed(4).getInt32(0, true),
  ),
  int64: scalar(
    wireTypes.varint,
    int64,
    (to, n) => to.varint64(n),
    (from) => BigInt.asIntN(64, from.varint64()),
  ),
  uint64: scalar(
    wireTypes.varint,
    uint64,
    (to, n) => to.varint64(n),
    (from) => from.varint64(),
  ),
  sint64: scalar(
    wireTypes.varint,
    int64,
    (to, n) => to.varint64((n << 1n) ^ (n >> 63n)),
    (from) => {
      const n = from.varint64();
      return (n >> 1n) ^ -(n & 1n);
    },
  ),
  fixed64: scalar(
    wireTypes.fixed64,
    uint64,
    (to, n) => to.fixed(8).setBigUint64(to.length - 8, n, true),
    (from) => from.fixed(8).getBigUint64(0, true),
  ),
  sfixed64: scalar(
    wireTypes.fixed64,
    int64,
    (to, n) => to.fixed(8).setBigInt64(to.length - 8, n, true),
    (from) => from.fixed(8).getBigInt64(0, true),
  ),
  float: scalar(
    wireTypes.fixed32,
    float,
    (to, n) => to.fixed(4).setFloat32(to.length - 4, n, true),
    (from) => from.fixed(4).getFloat32(0, true),
  ),
  double: scalar(
    wireTypes.fixed64,
    float,
    (to, n) => to.fixed(8).setFloat64(to.length - 8, n, true),
    (from) => from.fixed(8).getFloat64(0, true),
  ),
  bool: scalar<boolean>(
    wireTypes.varint,
    { zero: false, holds: (value) => typeof value === "boolean" },
    (to, value) => to.varint(Number(value)),
    (from) => from.bool(),
  ),
  string: scalar<string>(
    wireTypes.delimited,
    { zero: "", holds: (value) => typeof value === "string" },
    (to, text) => to.string(text),
    (from) => from.string(),
  ),
  bytes: scalar<Uint8Array>(
    wireTypes.delimited,
    { zero: new Uint8Array(), holds: (value) => value instanceof Uint8Array },
    (to, bytes) => {
      to.varint(bytes.length);
      to.raw(bytes);
    },
    (from) => copyBytes(from.bytes()),
  ),
};

export type ScalarName = keyof typeof scalars;
