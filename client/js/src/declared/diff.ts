import { subscript } from "./codec.js";
import { compareKeys, type Key } from "./map.js";
import type { AnyType, Field, Fields, Type } from "./type.js";

const maxLines = 20;

/**
 * Says how a state differs from the one that it should be, in up to 20 lines such as
 * `units[17].at.x: 4096, not 4097`, and one more that counts the rest. Without a type, it gives byte offsets.
 */
export function diff(
  got: Uint8Array,
  want: Uint8Array,
  type?: AnyType & Pick<Type<object>, "decode">,
): string[] {
  const fields = type ? [...inValue("", type, type.decode(got), type.decode(want))] : [];
  const lines = fields.length > 0 ? fields : [...inValue("", "bytes", got, want)];
  const rest = lines.length > maxLines ? [`and ${lines.length - maxLines} more`] : [];
  return [...lines.slice(0, maxLines).map((line) => line.slice(1)), ...rest];
}

function* inValue(path: string, type: Field["type"], got: unknown, want: unknown): Generator<string> {
  if (got === want) return;
  if (got instanceof Uint8Array && want instanceof Uint8Array) {
    const hex = (byte = 0) => `0x${byte.toString(16).padStart(2, "0")}`;
    yield* inList(path, got, want, (i) => [`${path} byte ${i}: ${hex(got[i])}, not ${hex(want[i])}`]);
  } else if (typeof type !== "string" && got && want) {
    for (const field of type.fields) {
      yield* inField(
        `${path}.${field.name}`,
        field,
        (got as Fields)[field.property],
        (want as Fields)[field.property],
      );
    }
  } else yield `${path}: ${text(got)}, not ${text(want)}`;
}

function* inField(path: string, { type }: Field, got: unknown, want: unknown): Generator<string> {
  if (got instanceof Map && want instanceof Map) {
    for (const key of [...new Set<Key>([...got.keys(), ...want.keys()])].sort(compareKeys)) {
      yield* inValue(path + subscript(key), type, got.get(key), want.get(key));
    }
  } else if (Array.isArray(got) && Array.isArray(want)) {
    yield* inList(path, got, want, (i) => inValue(path + subscript(i), type, got[i], want[i]));
  } else yield* inValue(path, type, got, want);
}

function* inList(
  path: string,
  got: ArrayLike<unknown>,
  want: ArrayLike<unknown>,
  inItem: (i: number) => Iterable<string>,
) {
  if (got.length !== want.length) yield `${path} length: ${got.length}, not ${want.length}`;
  for (let i = 0; i < Math.min(got.length, want.length); i++) if (got[i] !== want[i]) yield* inItem(i);
}

function text(value: unknown): string {
  if (value === undefined) return "absent";
  if (typeof value === "object") return "present";
  return typeof value === "string" ? JSON.stringify(value) : String(value);
}
