import {
  create,
  type DescMessage,
  fromBinary,
  fromJson,
  type JsonValue,
  type MessageShape,
  toBinary,
  toJsonString,
} from "@bufbuild/protobuf";
import { copyBytes } from "./bytes.js";

/** The form in which one client sends and receives payloads. */
export type Encoding = "protobuf" | "json";

const utf8Writer = new TextEncoder();
const utf8Reader = new TextDecoder();

/** Encodes a message. It throws on a value that its field cannot hold, such as a fraction. */
export function encode<D extends DescMessage>(
  encoding: Encoding,
  schema: D,
  message: MessageShape<D>,
): Uint8Array {
  const binary = toBinary(schema, message); // For JSON too, whose writer does not check numbers.
  if (encoding === "protobuf") return binary;
  return utf8Writer.encode(toJsonString(schema, message, { useProtoFieldName: true }));
}

/** Decodes a payload, skipping unknown fields. In either encoding, no bytes are an empty message. */
export function decode<D extends DescMessage>(
  encoding: Encoding,
  schema: D,
  data: Uint8Array,
): MessageShape<D> {
  if (data.length === 0) return create(schema);
  if (encoding === "json") return decodeJson(schema, JSON.parse(utf8Reader.decode(data)));
  return detach(fromBinary(schema, data, { readUnknownFields: false }));
}

export function decodeJson<D extends DescMessage>(schema: D, json: JsonValue): MessageShape<D> {
  return detach(fromJson(schema, json, { ignoreUnknownFields: true }));
}

/** Gives each byte array a buffer of its own, so that a game's `new DataView(op.buffer)` reads the op. */
function detach<T extends object>(message: T): T {
  for (const key in message) {
    const value = message[key];
    if (value instanceof Uint8Array) Reflect.set(message, key, copyBytes(value));
    else if (typeof value === "object" && value !== null) detach(value);
  }
  return message;
}
