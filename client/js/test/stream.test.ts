import { readFileSync } from "node:fs";
import { create, type MessageInitShape } from "@bufbuild/protobuf";
import { sha256 } from "@noble/hashes/sha2.js";
import { describe, expect, test } from "vitest";
import { Stream } from "../src/client/stream.js";
import { DoukiError, type Event, rng, wire } from "../src/index.js";
import { decodeJson, type Encoding, encode } from "../src/wire/encoding.js";
import { fromServer } from "../src/wire/messages.js";

const vectors = JSON.parse(
  readFileSync(new URL("../../../wire/testdata/world.json", import.meta.url), "utf8"),
);

function newStream(encoding: Encoding = "protobuf") {
  const events: Event[] = [];
  const stream = new Stream(encoding, 1, { emit: (event) => events.push(event), ack() {} });
  const welcome = () => stream.welcomed(create(wire.WelcomeSchema, { slot: 1 }));
  welcome();
  events.length = 0;
  const give = <T extends keyof typeof fromServer>(
    type: T,
    fields: MessageInitShape<(typeof fromServer)[T]["schema"]>,
  ) => {
    const { op, schema } = fromServer[type];
    stream.receive({ op, data: encode(encoding, schema, create(schema, fields)) });
  };
  return { stream, events, give, welcome };
}

describe("packed inputs", () => {
  const packed = (hex: string) => ({ turns: [{ turn: 1, packedInputs: Buffer.from(hex, "hex") }] });

  test("read as the manual's example says", () => {
    const { give, events } = newStream();
    give("turns", packed("09686900070621"));
    const first = { slot: 1, ops: [Uint8Array.of(0x68, 0x69), new Uint8Array()] };
    expect(events).toMatchObject([{ inputs: [first, { slot: 10, ops: [Uint8Array.of(0x21)] }] }]);
  });

  test.each(["0968", "00", "07"])("refuse %s", (hex) => {
    expect(() => newStream().give("turns", packed(hex))).toThrow("malformed");
  });
});

describe("the packed World", () => {
  test("reads as its JSON form does", () => {
    const { stream, events } = newStream();
    for (const { name, protobuf, json } of vectors.stream) {
      stream.receive({ op: 110, data: Buffer.from(protobuf, "base64") });
      expect(events.pop(), name).toEqual({ type: "world", ...decodeJson(wire.WorldSchema, json) });
    }
  });

  test.each<{ name: string; packed: string }>(vectors.malformed)("refuses $name", ({ packed }) => {
    const { give, events } = newStream();
    expect(() => give("world", { packed: Buffer.from(packed, "hex") })).toThrow("malformed");
    expect(events).toMatchObject([{ type: "fault" }]);
  });
});

describe.each(["protobuf", "json"] as const)("a stream of %s", (encoding) => {
  test("gives each turn once, and gives up at a gap", () => {
    const { give, events } = newStream(encoding);
    give("turns", { turns: [{ turn: 1 }, { turn: 2 }] });
    give("turns", { turns: [{ turn: 2 }, { turn: 3 }] });
    expect(events).toMatchObject([{ turn: 1 }, { turn: 2 }, { turn: 3 }]);
    expect(() => give("turns", { turns: [{ turn: 5 }] })).toThrow("turn 5 came where turn 4 was due");
  });

  test("tells a new connection's view and roster as changes", () => {
    const { give, events, welcome } = newStream(encoding);
    give("world", { entered: [{ id: 1 }, { id: 2 }, { id: 3 }] });
    give("roster", { joined: [{ slot: 1 }, { slot: 2 }] });
    welcome();
    give("world", { entered: [{ id: 4 }, { id: 1 }, { id: 2, x: 5, state: Uint8Array.of(1) }] });
    give("roster", { joined: [{ slot: 1 }, { slot: 3 }] });
    expect(events.slice(2)).toMatchObject([
      { left: [3], entered: [{ id: 4 }], moved: [{ id: 2, x: 5 }], changed: [{ id: 2 }] },
      { left: [2], joined: [{ slot: 3 }] },
    ]);
  });

  test("takes a snapshot only if it matches its hash", () => {
    const { give, events, stream } = newStream(encoding);
    const whole = { turn: 300, size: 3, hash: sha256(Uint8Array.of(1, 2, 3)) };
    for (const lastByte of [4, 3]) {
      give("snapshot", { ...whole, data: Uint8Array.of(1, 2) });
      give("snapshot", { ...whole, offset: 2, data: Uint8Array.of(lastByte) });
    }
    expect(events).toMatchObject([{ type: "fault" }, { type: "snapshot", state: Uint8Array.of(1, 2, 3) }]);
    expect(stream.nextTurn).toBe(301);
  });

  test("finds out an unfair draw", () => {
    const { give } = newStream(encoding);
    const secret = new Uint8Array(32);
    give("start", { commitment: rng.commitment(secret) });
    give("drawn", { index: 1, bound: 6, value: (rng.drawn(secret, 1, 6) + 1) % 6 });
    expect(() => give("end", { reason: "finished", secret })).toThrow("draw 1 is");
  });

  test("meets random and damaged messages with nothing but its own errors", () => {
    const random = new rng.Stream(1, 0);
    const samples: Uint8Array[] = vectors.stream.map((vector: { protobuf: string; json: object }) =>
      encoding === "json" ? Buffer.from(JSON.stringify(vector.json)) : Buffer.from(vector.protobuf, "base64"),
    );
    const { stream, events, welcome } = newStream(encoding);
    for (let round = 0; round < 5000; round++) {
      const noise = Uint8Array.from({ length: random.below(24) }, () => random.below(256));
      const data = Uint8Array.from(samples[random.below(2 * samples.length)] ?? noise);
      data[random.below(data.length + 1)] = random.below(256);
      try {
        stream.receive({ op: random.chance(1, 2) ? 110 : random.between(100, 122), data });
      } catch (error) {
        expect(error).toBeInstanceOf(DoukiError);
        welcome();
      }
    }
    expect(events.filter(({ type }) => type === "fault").length).toBeGreaterThan(500);
    expect(events.filter(({ type }) => type === "world").length).toBeGreaterThan(10);
  });
});
