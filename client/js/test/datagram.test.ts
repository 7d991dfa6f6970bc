import { expect, test } from "vitest";
import { Receiver } from "../src/datagram/bytes.js";
import { Endpoint } from "../src/datagram/endpoint.js";
import {
  encodeDatagram,
  encodeTunnelMessage,
  parseDatagram,
  parseTunnelMessage,
} from "../src/datagram/frames.js";
import { Path } from "../src/datagram/path.js";
import type { Packet } from "../src/wire/messages.js";

const hex = (bytes: Uint8Array) => Buffer.from(bytes).toString("hex");

function seeded(seed: number): (below: number) => number {
  let state = seed;
  return (below) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * below);
  };
}

/** Two ends, 25 ms apart. The protocol is the same in both directions, so a client can stand in for the server. */
class Pair {
  now = 0;
  lossPercent = 0;
  maxBytes = Infinity;
  tunnelled = 0;
  readonly latencies: number[] = [];
  readonly #random = seeded(1);
  readonly #flights = new Map<number, (() => void)[]>();
  readonly ends = [this.#end(1), this.#end(0)] as const;

  #end(peer: 0 | 1) {
    const fly = (land: (to: Endpoint) => void) => {
      const arrive = () => {
        land(this.ends[peer].endpoint);
        this.ends[peer].due = 0;
      };
      this.#flights.set(this.now + 25, [...(this.#flights.get(this.now + 25) ?? []), arrive]);
    };
    const endpoint: Endpoint = new Endpoint({
      datagram: (bytes) => {
        if (this.#random(100) >= this.lossPercent && bytes.length <= this.maxBytes)
          fly((to) => to.receiveDatagram(bytes, this.now));
      },
      tunnel: (bytes) => {
        expect(bytes.length).toBeLessThanOrEqual(2900);
        this.tunnelled++;
        fly((to) => to.receiveTunnel(bytes, this.now));
      },
    });
    return { endpoint, due: 0, expected: [] as { packet: Packet; at: number }[] };
  }

  /** Sends a message each way 30 times a second, and checks each that arrives. */
  play(ms: number, size: number | undefined): void {
    for (const until = this.now + ms; this.now < until; this.now++) {
      for (const land of this.#flights.get(this.now) ?? []) land();
      for (const [i, end] of this.ends.entries()) {
        if (size !== undefined && this.now % 33 === 0) {
          const packet = { op: this.#random(200), data: new Uint8Array(size).fill(this.now) };
          expect(end.endpoint.push(packet)).toBe(true);
          this.ends[1 - i]?.expected.push({ packet, at: this.now });
          end.due = 0;
        }
        if (end.due <= this.now) end.due = end.endpoint.transmit(this.now);
        for (let got = end.endpoint.take(); got; got = end.endpoint.take()) {
          const sent = end.expected.shift();
          expect([got.op, hex(got.data)]).toEqual(sent && [sent.packet.op, hex(sent.packet.data)]);
          this.latencies.push(this.now - (sent?.at ?? 0));
        }
      }
    }
  }

  get onDatagrams(): boolean[] {
    return this.ends.map(({ endpoint }) => endpoint.onDatagrams(this.now));
  }

  /** Lets all arrive, and gives the time within which that share of the messages did. */
  settle(share: number): number | undefined {
    this.play(3000, undefined);
    expect(this.ends.flatMap(({ expected }) => expected)).toEqual([]);
    return this.latencies.sort((a, b) => a - b)[Math.floor(share * (this.latencies.length - 1))];
  }
}

test("a loss costs less than a round trip, and nothing takes the socket", () => {
  const pair = new Pair();
  pair.play(1000, 14);
  [pair.lossPercent, pair.tunnelled] = [10, 0];
  pair.play(30_000, 14);
  expect(pair.settle(0.99)).toBeLessThan(75);
  expect(pair.tunnelled).toBe(0);
});

test("play moves to the socket and back", () => {
  const pair = new Pair();
  for (const blocked of [true, false, true, false]) {
    pair.lossPercent = blocked ? 100 : 0;
    pair.play(2000, 14);
    expect(pair.onDatagrams).toEqual([!blocked, !blocked]);
  }
  expect(pair.settle(1)).toBeLessThan(1500);
});

test("large messages take the socket, as does what a narrow path drops", () => {
  const pair = new Pair();
  pair.play(1000, 2900);
  pair.maxBytes = 100;
  pair.play(1000, 14);
  pair.play(70, 200);
  expect(pair.settle(1)).toBeLessThan(1500);
});

test("a path that answers but moves nothing is avoided, for twice as long each time", () => {
  const path = new Path();
  const changes: number[] = [];
  for (let now = 0, usable = true; now < 12_000; now += 100) {
    path.hear({ number: now / 100 + 1, echo: now + 1, ack: 0, lossy: false }, now);
    path.watchForStall(path.isUsable(now), now);
    if (usable !== path.isUsable(now)) changes.push(now);
    usable = path.isUsable(now);
  }
  expect(changes).toEqual([1200, 4200, 5400, 11_400]);
});

test("the first message is tunnelled, and closing tunnels what datagrams lost", () => {
  const pair = new Pair();
  pair.play(990, undefined);
  expect([pair.onDatagrams, pair.tunnelled]).toEqual([[true, true], 0]);
  pair.play(1, 14);
  expect(pair.tunnelled).toBe(2);
  pair.play(500, 14);
  pair.lossPercent = 100;
  pair.play(100, 14);
  for (const { endpoint } of pair.ends) endpoint.close();
  expect(pair.settle(1)).toBeLessThan(150);
});

test("a tunnel message is that of the manual", () => {
  const sent: string[] = [];
  const endpoint = new Endpoint({ datagram: () => {}, tunnel: (bytes) => sent.push(hex(bytes)) });
  endpoint.push({ op: 20, data: Uint8Array.of(8, 1) });
  endpoint.transmit(0);
  expect(sent).toEqual(["00000000000000000014020801"]);
});

test("any bytes parse to what encodes as they came, or are refused", () => {
  const random = seeded(2);
  for (let i = 0; i < 5000; i++) {
    const data = Uint8Array.from(
      { length: random(24) },
      () => [0, 1, 0x80, 0x81, random(256)][random(5)] ?? 0,
    );
    const [datagram, message] = [parseDatagram(data), parseTunnelMessage(data)];
    if (datagram) expect(hex(encodeDatagram(datagram))).toBe(hex(data));
    if (message) expect(hex(encodeTunnelMessage(message))).toBe(hex(data));
    const receiver = new Receiver();
    receiver.accept({ at: 0, data });
    let [taken, failure]: [number, unknown] = [0, new RangeError()];
    try {
      for (let packet = receiver.take(); packet; packet = receiver.take()) taken += 2 + packet.data.length;
    } catch (error) {
      failure = error;
    }
    expect(failure).toBeInstanceOf(RangeError);
    expect(taken).toBeLessThanOrEqual(data.length);
  }
});
