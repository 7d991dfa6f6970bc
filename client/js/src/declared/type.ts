import { decodeInto, encodeInto } from "./codec.js";
import { type Key, SortedMap } from "./map.js";
import { Reader } from "./reader.js";
import { type ScalarName, scalars } from "./scalars.js";
import { Writer } from "./writer.js";

/** Under this key a message keeps the bytes of the fields that its type does not know. */
export const unknownFields = Symbol("unknown fields");

/** A message, as the code that serves every type sees it. */
export interface Fields {
  [property: string]: unknown;
  [unknownFields]?: Uint8Array;
}

/** A message with any of its fields left out, at any depth. They are then zero or empty. */
export type Init<T> = T extends Uint8Array | Key | boolean | undefined
  ? T
  : T extends Map<infer K, infer V>
    ? Iterable<readonly [K, Init<V>]>
    : T extends (infer Item)[]
      ? readonly Init<Item>[]
      : { readonly [P in keyof T]?: Init<T[P]> };

/** One field of a message. */
export interface Field {
  readonly number: number;
  /** As in game.proto. */
  readonly name: string;
  /** As in TypeScript. */
  readonly property: string;
  /** That of its value, or of a list's or a map's values. */
  readonly type: ScalarName | AnyType;
  /** It is undefined while it is absent. */
  readonly optional?: true;
  readonly list?: true;
  /** Its owner writes it. */
  readonly own?: true;
  /** The type of a map's keys. */
  readonly key?: ScalarName;
}

/** The type of some message. */
export type AnyType = Pick<Type<object>, "name" | "fields" | "options" | "blank">;

/** What game.proto says of a message, beside its fields. */
export interface TypeOptions {
  /** The kind of entity whose state it is. */
  readonly kind?: number;
  /** That of such an entity's body. */
  readonly radius?: number;
  /** Its number, if it is an op. */
  readonly op?: number;
  /** It is part of a lockstep game: its maps are sorted, and it keeps no unknown fields. */
  readonly lockstep?: true;
  /** Makes the empty value, for a message that is a class. */
  readonly blank?: () => object;
}

/** The value that a type describes. */
export type ValueOf<T> = T extends { decode(data: Uint8Array): infer Value } ? Value : never;

/** An rpc of game.proto. */
export interface Command<Request extends object, Reply extends object> {
  /** As in the service. */
  readonly name: string;
  readonly request: Type<Request>;
  readonly reply: Type<Reply>;
}

const writer = new Writer();

/** A message of game.proto. `douki generate` writes one for each, under the name of its interface. */
export class Type<T extends object> {
  #fields: readonly Field[] | (() => readonly Field[]);

  /** The fields are asked for late, since types may refer to each other. */
  constructor(
    readonly name: string,
    readonly options: TypeOptions,
    fields: () => readonly Field[],
  ) {
    this.#fields = fields;
  }

  /** In the order of their numbers. */
  get fields(): readonly Field[] {
    if (typeof this.#fields === "function") this.#fields = this.#fields();
    return this.#fields;
  }

  /** A message whose every field is zero or empty. */
  blank(): Fields {
    if (this.options.blank) return this.options.blank() as Fields;
    const message: Fields = {};
    for (const { property, type, optional, list, key } of this.fields) {
      if (key) message[property] = this.options.lockstep ? new SortedMap() : new Map();
      else message[property] = optional ? undefined : list ? [] : zeroOf(type);
    }
    return message;
  }

  /** A whole message, with copies of the fields that are given. It also serves to clone one. */
  create(init?: Init<T>): T {
    return copyOf(this, init) as T;
  }

  /**
   * The message's bytes, which are the same in Go and C#. A value that its field cannot hold, such as
   * 1.5 in an int32, throws a RangeError that names the field.
   */
  encode(message: Init<T>): Uint8Array {
    writer.length = 0;
    encodeInto(writer, this, message as Fields);
    return writer.copy();
  }

  /** Is `encode`, but gives the earlier bytes themselves if they are the same. */
  reencode(message: Init<T>, earlier: Uint8Array): Uint8Array {
    writer.length = 0;
    encodeInto(writer, this, message as Fields);
    return writer.equals(earlier) ? earlier : writer.copy();
  }

  /** Throws a `DecodeError` for bytes that are not such a message. */
  decode(data: Uint8Array): T {
    return decodeInto(new Reader(data), this, this.blank()) as T;
  }

  /** Reads an event of a match, if it is one of this type from the rules. */
  of(event: {
    readonly type: string;
    readonly name?: string | undefined;
    readonly data?: unknown;
  }): T | undefined {
    const { type, name, data } = event;
    return type === "event" && name === this.name && data instanceof Uint8Array
      ? this.decode(data)
      : undefined;
  }
}

/** The value of a field that is absent. */
export function zeroOf(type: Field["type"]): unknown {
  return typeof type === "string" ? scalars[type].zero : type.blank();
}

function copyOf(type: Field["type"], value: unknown): unknown {
  if (typeof type === "string") return value instanceof Uint8Array ? new Uint8Array(value) : value;
  const from = (value ?? {}) as Fields;
  const to = type.blank();
  for (const { property, type: inner, list, key } of type.fields) {
    const given = from[property];
    if (given === undefined) continue;
    if (key) {
      const map = to[property] as Map<Key, unknown>;
      for (const [k, item] of given as Iterable<[Key, unknown]>) map.set(k, copyOf(inner, item));
    } else if (list) to[property] = (given as unknown[]).map((item) => copyOf(inner, item));
    else to[property] = copyOf(inner, given);
  }
  if (from[unknownFields]) to[unknownFields] = from[unknownFields];
  return to;
}
