import { DecodeError, Reader, wireTypes } from "./reader.js";
import { Writer } from "./writer.js";

// The steps that take the place of a wire type in a tag, as docs/state-format.md gives them. A real wire type sets its field.
const clear = 3;
const patch = 4;
const splice = 6;
const edit = 7;
const maxDepth = 32;

const misfit = () => new DecodeError("the delta does not fit the state");

/** Reads a message whose fields are in order, a record at a time. */
class Records {
  readonly #reader: Reader;

  constructor(data: Uint8Array) {
    this.#reader = new Reader(data);
  }

  /** The field of the next record, or infinity after the last. */
  get field(): number {
    const { more, at } = this.#reader;
    const field = more ? this.#reader.tag() >>> 3 : Number.POSITIVE_INFINITY;
    this.#reader.at = at;
    return field;
  }

  /** Passes the records of all the fields before this one, and gives them. */
  before(field: number): Uint8Array {
    return this.#while(() => this.field < field);
  }

  /** Passes the records of one field that come next, and gives them. */
  run(field: number): Uint8Array {
    return this.#while(() => this.field === field);
  }

  /** Passes so many records of one field, and gives them. */
  take(field: number, count: number): Uint8Array {
    const taken = this.#while(() => this.field === field && count > 0 && count-- > 0);
    if (count > 0) throw misfit();
    return taken;
  }

  /** Passes one record that has a length, and gives its value. */
  value(field: number): Uint8Array {
    if (this.field !== field || (this.#reader.tag() & 7) !== wireTypes.delimited) throw misfit();
    return this.#reader.bytes();
  }

  rest(): Uint8Array {
    return this.#reader.data.subarray(this.#reader.at);
  }

  #while(wanted: () => boolean): Uint8Array {
    const reader = this.#reader;
    const start = reader.at;
    while (wanted()) reader.skip(reader.tag());
    return reader.data.subarray(start, reader.at);
  }
}

/** Gives the message that a delta makes of an old one. It throws a `DecodeError` if the two do not fit. */
export function applyDelta(old: Uint8Array, delta: Uint8Array): Uint8Array {
  const out = new Writer();
  apply(out, old, delta, 1);
  return out.copy();
}

function apply(out: Writer, old: Uint8Array, delta: Uint8Array, depth: number): void {
  const [records, steps] = [new Records(old), new Reader(delta)];
  for (let field = 0; steps.more; ) {
    const start = steps.at;
    const tag = steps.tag();
    if (tag >>> 3 < field) throw misfit();
    field = tag >>> 3;
    out.raw(records.before(field));
    switch (tag & 7) {
      case clear:
        records.before(field + 1);
        break;
      case patch:
        out.raw(records.take(field, steps.count()));
        if (depth === maxDepth) throw misfit();
        delimit(out, field, () => apply(out, records.value(field), steps.bytes(), depth + 1));
        break;
      case splice: {
        out.raw(records.take(field, steps.count()));
        records.take(field, steps.count());
        const added = steps.bytes();
        if (recordsOf(added, field).length !== added.length) throw misfit();
        out.raw(added);
        break;
      }
      case edit:
        delimit(out, field, () => applyEdits(out, records.value(field), new Reader(steps.bytes())));
        break;
      default:
        steps.skip(tag);
        records.before(field + 1);
        out.raw(delta.subarray(start, steps.at));
    }
  }
  out.raw(records.rest());
}

function delimit(out: Writer, field: number, writeValue: () => void): void {
  out.varint(((field << 3) | wireTypes.delimited) >>> 0);
  const start = out.open();
  writeValue();
  out.close(start);
}

function applyEdits(out: Writer, value: Uint8Array, edits: Reader): void {
  let at = 0;
  while (edits.more) {
    const kept = at + edits.count();
    out.raw(value.subarray(at, kept));
    at = kept + edits.count();
    if (at > value.length) throw misfit();
    out.raw(edits.bytes());
  }
  out.raw(value.subarray(at));
}

/** The records of one field of a message. */
export function recordsOf(message: Uint8Array, field: number): Uint8Array {
  const records = new Records(message);
  records.before(field);
  return records.run(field);
}

/** A message with each field of `over` in the place of its own. That is how an owner's private state joins the public one. */
export function overlay(message: Uint8Array, over: Uint8Array): Uint8Array {
  const [out, under, above] = [new Writer(), new Records(message), new Records(over)];
  for (let { field } = above; Number.isFinite(field); field = above.field) {
    out.raw(under.before(field));
    under.before(field + 1);
    out.raw(above.before(field + 1));
  }
  out.raw(under.rest());
  return out.copy();
}
