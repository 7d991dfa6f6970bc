// Replay files, whose format docs/replays.md gives.
import type { DescMessage, MessageShape } from "@bufbuild/protobuf";
import { DoukiError } from "../client/errors.js";
import type { Recording, ReplayPage } from "../client/replay.js";
import { Writer } from "../declared/writer.js";
import * as wire from "../wire/douki_pb.js";
import { decode, encode } from "../wire/encoding.js";
import { CutOff, decompress, store } from "./zstd.js";

const magic = Uint8Array.from("DOUKIRPL", (letter) => letter.charCodeAt(0));
const headerBytes = 12;
/** A file has the first version that can hold it. */
const [turnsVersion, framesVersion] = [1, 2];
const maxRecordBytes = 8 << 20;
/** So many turns or frames share a block, which is the most that a cut can take with it. */
const blockRecords = 16;

/** Why a replay file cannot be read. Its `code` is `not_replay`, `version`, `truncated`, `damaged` or `too_large`. */
export class ReplayError extends DoukiError {
  override readonly name = "ReplayError";

  /** `partial` has the good turns and frames before the fault, if the file got as far as its `Start`. */
  constructor(
    code: string,
    message: string,
    readonly partial?: ReplayPage,
  ) {
    super(code, message);
  }
}

const castagnoli = Uint32Array.from({ length: 256 }, (_, byte) => {
  let sum = byte;
  for (let bit = 0; bit < 8; bit++) sum = (sum >>> 1) ^ (sum & 1 ? 0x82f63b78 : 0);
  return sum;
});

/** Goes on with a CRC-32C. */
function addToChecksum(before: number, data: Uint8Array): number {
  let sum = ~before;
  for (const byte of data) sum = (castagnoli[(sum ^ byte) & 0xff] as number) ^ (sum >>> 8);
  return ~sum >>> 0;
}

const viewOf = (data: Uint8Array) => new DataView(data.buffer, data.byteOffset, data.length);

function checkTurn(turn: wire.Turn, before: number): void {
  if (turn.turn !== before + 1) throw new RangeError(`turn ${turn.turn} is where turn ${before + 1} belongs`);
  if (turn.packedInputs) throw new RangeError("a turn has packed inputs; a replay holds them unpacked");
}

function checkFrame(frame: wire.Frame, before: wire.Frame | undefined): void {
  if (frame.tick <= (before?.tick ?? 0))
    throw new RangeError(`a frame of tick ${frame.tick} follows tick ${before?.tick ?? 0}`);
  if (!before && !frame.keyframe) throw new RangeError("the first frame is no keyframe");
}

function checkSize(size: number): void {
  if (size > maxRecordBytes)
    throw new RangeError(`a record of ${size} bytes is over the limit of ${maxRecordBytes}`);
}

/** Reads a replay file, or throws a `ReplayError`. `maxBytes` bounds its content once that is decompressed. */
export function readRecording(file: Uint8Array, maxBytes = 256 << 20): Recording {
  const match = new Unpacked(versionOf(file));
  const records = new Records((kind, payload) => match.add(kind, payload));
  let total = 0;
  try {
    for (const block of decompress(file.subarray(headerBytes))) {
      total += block.length;
      if (total > maxBytes) break;
      records.add(block);
    }
    if (total <= maxBytes && !records.isWhole) throw new Error("a record is longer than all that follows");
  } catch (error) {
    if (error instanceof CutOff && !match.end) throw match.cutOff();
    const why = error instanceof CutOff ? "the file does not stop there" : (error as Error).message;
    throw new ReplayError("damaged", `the replay is damaged ${match.place}: ${why}`, match.soFar);
  }
  if (total > maxBytes)
    throw new ReplayError("too_large", `the replay holds more than ${maxBytes} bytes`, match.soFar);
  if (!match.soFar || !match.end) throw match.cutOff();
  return { ...match.soFar, end: match.end };
}

function versionOf(file: Uint8Array): number {
  if (file.length === 0) throw new ReplayError("not_replay", "not a Douki replay file: it is empty");
  if (!file.subarray(0, magic.length).every((byte, i) => byte === magic[i])) {
    throw new ReplayError("not_replay", "not a Douki replay file: it does not begin with DOUKIRPL");
  }
  if (file.length < headerBytes) throw new ReplayError("truncated", "the replay is cut off in its header");
  const version = viewOf(file).getUint32(magic.length);
  if (version < turnsVersion || version > framesVersion) {
    const known = `this Douki reads up to version ${framesVersion}, and a later version needs a newer Douki`;
    throw new ReplayError("version", `unknown replay format version ${version}: ${known}`);
  }
  return version;
}

/** Cuts blocks into records, and hands on those that pass their checksums. */
class Records {
  #held = new Uint8Array(0);
  #length = 0;
  #sum = 0;

  constructor(readonly take: (kind: string, payload: Uint8Array) => void) {}

  get isWhole(): boolean {
    return this.#length === 0;
  }

  add(block: Uint8Array): void {
    const length = this.#length + block.length;
    if (length > this.#held.length) {
      const larger = new Uint8Array(2 * length);
      larger.set(this.#held);
      this.#held = larger;
    }
    this.#held.set(block, this.#length);
    let used = 0;
    for (let size = -1; size !== 0; used += size) size = this.#first(this.#held.subarray(used, length));
    if (used > 0) this.#held.copyWithin(0, used, length);
    this.#length = length - used;
  }

  /** Gives the size of the first record, or 0 if not all of it is here. */
  #first(data: Uint8Array): number {
    let [size, at] = [0, 1];
    for (let byte = 0x80; byte >= 0x80; at++) {
      if (at >= data.length) return 0;
      byte = data[at] as number;
      size += (byte & 0x7f) * 128 ** (at - 1);
      checkSize(size);
      if (at > 4) throw new Error("a record's length is malformed");
    }
    if (at + size + 4 > data.length) return 0;
    this.#sum = addToChecksum(this.#sum, data.subarray(0, at + size));
    if (this.#sum !== viewOf(data).getUint32(at + size)) throw new Error("bad checksum");
    this.take(String.fromCharCode(data[0] as number), data.subarray(at, at + size));
    return at + size + 4;
  }
}

/** A match, as far as its records have come. */
class Unpacked {
  soFar: ReplayPage | undefined;
  end: wire.End | undefined;
  #label: string | undefined;
  readonly #turns: wire.Turn[] = [];
  readonly #frames: wire.Frame[] = [];

  constructor(readonly version: number) {}

  get place(): string {
    const tick = this.#frames.at(-1)?.tick;
    if (this.end || tick) return this.end ? "after its End" : `after tick ${tick}`;
    return this.#turns.length > 0 ? `after turn ${this.#turns.length}` : "before its first turn";
  }

  cutOff(): ReplayError {
    return new ReplayError("truncated", `the replay is cut off ${this.place}`, this.soFar);
  }

  add(kind: string, payload: Uint8Array): void {
    const [label, turns, frames, isOpen] = [this.#label, this.#turns, this.#frames, this.soFar && !this.end];
    if (kind === "L" && label === undefined) {
      this.#label = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(payload);
    } else if (kind === "S" && label !== undefined && !this.soFar) {
      const start = decode("protobuf", wire.StartSchema, payload);
      this.soFar = { label, start, turns, ...(this.version >= framesVersion ? { frames } : {}) };
    } else if (kind === "T" && isOpen && frames.length === 0) {
      const turn = decode("protobuf", wire.TurnSchema, payload);
      checkTurn(turn, turns.length);
      turns.push(turn);
    } else if (kind === "F" && isOpen && this.version >= framesVersion) {
      const frame = decode("protobuf", wire.FrameSchema, payload);
      checkFrame(frame, frames.at(-1));
      frames.push(frame);
    } else if (kind === "E" && isOpen) {
      this.end = decode("protobuf", wire.EndSchema, payload);
    } else {
      throw new Error(`a record of kind ${JSON.stringify(kind)} does not belong there`);
    }
  }
}

/** Gives a recording's replay file, which is not compressed. It throws a `RangeError` for turns or frames that are out of order. */
export function writeRecording({ label, start, turns, frames = [], end }: Recording): Uint8Array {
  const [out, blocks] = [new Writer(), [] as Uint8Array[]];
  let sum = 0;
  const write = (kind: string, payload: Uint8Array, endsBlock: boolean) => {
    checkSize(payload.length);
    const head = [kind.charCodeAt(0)];
    for (let size = payload.length; head.length === 1 || size > 0; size >>= 7)
      head.push(size < 0x80 ? size : size | 0x80);
    for (const part of [Uint8Array.from(head), payload]) {
      sum = addToChecksum(sum, part);
      out.raw(part);
    }
    out.fixed(4).setUint32(out.length - 4, sum);
    if (!endsBlock) return;
    blocks.push(out.copy());
    out.length = 0;
  };
  const bytes = <D extends DescMessage>(schema: D, message: MessageShape<D>) =>
    encode("protobuf", schema, message);
  const isLastOfBlock = (i: number, list: unknown[]) => (i + 1) % blockRecords === 0 || i + 1 === list.length;
  write("L", new TextEncoder().encode(label), false);
  write("S", bytes(wire.StartSchema, start), true);
  for (const [i, turn] of turns.entries()) {
    checkTurn(turn, i);
    write("T", bytes(wire.TurnSchema, turn), isLastOfBlock(i, turns));
  }
  for (const [i, frame] of frames.entries()) {
    checkFrame(frame, frames[i - 1]);
    write("F", bytes(wire.FrameSchema, frame), isLastOfBlock(i, frames));
  }
  write("E", bytes(wire.EndSchema, end), true);
  out.raw(magic);
  out.fixed(4).setUint32(magic.length, frames.length > 0 ? framesVersion : turnsVersion);
  store(out, blocks);
  return out.copy();
}
