// The messages of every tick, read and written directly. The codec that serves any type would be a fifth of a worker's time.
import { decodeInto, encodeInto } from "../declared/codec.js";
import type { Init } from "../declared/index.js";
import { Reader } from "../declared/reader.js";
import { scalars } from "../declared/scalars.js";
import type { AnyType, Fields } from "../declared/type.js";
import { Writer } from "../declared/writer.js";
import { Answer, Call, type Effect, Exchange, type Hook, Result, ToWorker } from "./worker_pb.js";

/** An answer as a call leaves it. */
export type Given = Omit<Init<Answer>, "effects"> & { readonly effects?: readonly Partial<Effect>[] };
export type Answered = Omit<Result, "answers"> & { answers: Given[] };

const none = new Uint8Array(0);
const [varint, delimited] = [0, 2];

/** Is `ToWorker.decode`, but the exchanges' `moved` and `seed` are parts of the data. */
export function readToWorker(data: Uint8Array): ToWorker {
  const [from, message] = [new Reader(data), ToWorker.create()];
  while (from.more) {
    const start = from.at;
    if (from.tag() === 2 * 8 + delimited) message.exchanges.push(readExchange(from));
    else readRare(from, start, ToWorker, message);
  }
  return message;
}

function readExchange(from: Reader): Exchange {
  const outer = from.open();
  // biome-ignore format: it is only zeros.
  const e: Exchange = {
    match: 0, tick: 0, setup: undefined, seats: [], removed: [], entities: [], moved: none, calls: [],
    nextEntity: 0, nextTimer: 0, seed: none, views: [],
  };
  while (from.more) {
    const start = from.at;
    const tag = from.tag();
    if (tag === 1 * 8 + varint) e.match = from.varint32();
    else if (tag === 2 * 8 + varint) e.tick = from.varint32();
    else if (tag === 7 * 8 + delimited) e.moved = from.bytes();
    else if (tag === 8 * 8 + delimited) e.calls.push(readCall(from));
    else if (tag === 9 * 8 + varint) e.nextEntity = from.varint32();
    else if (tag === 10 * 8 + varint) e.nextTimer = from.varint32();
    else if (tag === 11 * 8 + delimited) e.seed = from.bytes();
    else readRare(from, start, Exchange, e);
  }
  from.end = outer;
  return e;
}

function readCall(from: Reader): Call {
  const outer = from.open();
  // biome-ignore format: it is only zeros.
  const call: Call = {
    hook: 0, entity: 0, other: 0, slot: 0, name: "", data: none, sees: false, area: 0, shot: undefined, error: "",
  };
  while (from.more) {
    const start = from.at;
    const tag = from.tag();
    if (tag === 1 * 8 + varint) call.hook = from.varint32() as Hook;
    else if (tag === 2 * 8 + varint) call.entity = from.varint32();
    else if (tag === 3 * 8 + varint) call.other = from.varint32();
    else if (tag === 4 * 8 + varint) call.slot = from.varint32();
    else readRare(from, start, Call, call);
  }
  from.end = outer;
  return call;
}

/** Leaves one field to the usual codec. */
function readRare(from: Reader, start: number, type: AnyType, message: object): void {
  const outer = from.end;
  from.at = start;
  from.skip(from.tag());
  from.end = from.at;
  from.at = start;
  decodeInto(from, type, message as Fields);
  from.end = outer;
}

const to = new Writer();

/** Is `FromWorker.encode({ results })`. */
export function writeResults(results: readonly Answered[]): Uint8Array {
  to.length = 0;
  for (const result of results) {
    const start = open(2);
    if (result.dropped) encodeInto(to, Result, result);
    else {
      put(1, result.match);
      for (const answer of result.answers) writeAnswer(answer);
    }
    to.close(start);
  }
  return to.copy();
}

function writeAnswer(answer: Given): void {
  const start = open(2);
  if (answer.effects) {
    for (const effect of answer.effects) writeEffect(effect);
    put(2, answer.allows ? 1 : 0);
    putBytes(3, answer.reply);
  } else encodeInto(to, Answer, answer);
  to.close(start);
}

function writeEffect({ op, entity, other, slot, x, y, n, name, data }: Partial<Effect>): void {
  const start = open(1);
  put(1, op);
  put(2, entity);
  put(3, other);
  put(4, slot);
  put(5, zigzag(x));
  put(6, zigzag(y));
  put(7, zigzag(n));
  if (name) {
    to.varint(8 * 8 + delimited);
    to.string(name);
  }
  putBytes(9, data);
  to.close(start);
}

const zigzag = (n = 0) => (n << 1) ^ (n >> 31);

function open(field: number): number {
  to.varint(field * 8 + delimited);
  return to.open();
}

function put(field: number, value = 0): void {
  if (value >>> 0 === 0) return;
  to.varint(field * 8 + varint);
  to.varint(value >>> 0);
}

function putBytes(field: number, bytes: Uint8Array | undefined): void {
  if (!bytes?.length) return;
  to.varint(field * 8 + delimited);
  scalars.bytes.write(to, bytes);
}
