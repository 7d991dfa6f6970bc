import { readFileSync } from "node:fs";
import { bytesToHex, hexToBytes } from "@noble/hashes/utils.js";
import { expect, test } from "vitest";
import { fixed, rng } from "../src/index.js";

const { vec, vec3 } = fixed;

/** The arguments of one line, in each of the forms that a function may want. */
function reader(all: number[]) {
  const n = (i: number) => fixed.raw(all[i] ?? 0);
  const u = (i: number) => n(i) >>> 0;
  const v = (i: number) => ({ x: n(i), y: n(i + 1) });
  return { all, n, u, v, stream: new rng.Stream(u(0), u(1)).at(u(2), u(3)) };
}

type Call = (a: ReturnType<typeof reader>) => number | number[];
const eight = (draw: () => number) => Array.from({ length: 8 }, draw);
const xy = (v: fixed.Vec) => [v.x, v.y];

const functions: Record<string, Call> = {
  lcg: ({ u }) => {
    const generator = new rng.LCG(u(0));
    return eight(() => generator.float64() * 2 ** 32);
  },
  frame: ({ u }) => Math.floor(rng.frame(u(0), u(1)) * 2 ** 53),
  philox: ({ u }) => rng.philox([u(0), u(1), u(2), u(3)], [u(4), u(5)]),
  stream: ({ stream }) => eight(() => stream.uint32()),
  below: ({ stream, u }) => eight(() => stream.below(u(4))),
  between: ({ stream, n }) => eight(() => stream.between(n(4), n(5))),
  chance: ({ stream, u }) => eight(() => Number(stream.chance(u(4), u(5)))),
  weighted: ({ stream, all }) => eight(() => stream.weighted(all.slice(4))),
  shuffle: ({ stream, all }) => {
    const items = all.slice(4);
    stream.shuffle(items);
    return items;
  },
  int: ({ n }) => fixed.int(n(0)),
  ratio: ({ n }) => fixed.ratio(n(0), n(1)),
  add: ({ n }) => fixed.add(n(0), n(1)),
  sub: ({ n }) => fixed.sub(n(0), n(1)),
  neg: ({ n }) => fixed.neg(n(0)),
  abs: ({ n }) => fixed.abs(n(0)),
  mul: ({ n }) => fixed.mul(n(0), n(1)),
  div: ({ n }) => fixed.div(n(0), n(1)),
  muldiv: ({ n }) => fixed.mulDiv(n(0), n(1), n(2)),
  sqrt: ({ n }) => fixed.sqrt(n(0)),
  floor: ({ n }) => fixed.floor(n(0)),
  round: ({ n }) => fixed.round(n(0)),
  sin: ({ n }) => fixed.sin(n(0)),
  cos: ({ n }) => fixed.cos(n(0)),
  atan2: ({ n }) => fixed.atan2(n(0), n(1)),
  vadd: ({ v }) => xy(vec.add(v(0), v(2))),
  vsub: ({ v }) => xy(vec.sub(v(0), v(2))),
  scale: ({ v, n }) => xy(vec.scale(v(0), n(2))),
  dot: ({ v }) => vec.dot(v(0), v(2)),
  cross: ({ v }) => vec.cross(v(0), v(2)),
  len: ({ v }) => vec.len(v(0)),
  distance: ({ v }) => vec.distance(v(0), v(2)),
  within: ({ v, n }) => Number(vec.within(v(0), v(2), n(4))),
  withlen: ({ v, n }) => xy(vec.withLen(v(0), n(2))),
  toward: ({ v, n }) => xy(vec.toward(v(0), v(2), n(4))),
  angle: ({ v }) => vec.angle(v(0)),
  rotate: ({ v, n }) => xy(vec.rotate(v(0), n(2))),
  order: ({ n }) => [fixed.lesser(n(0), n(1)), fixed.greater(n(0), n(1)), fixed.clamp(n(0), n(1), n(2))],
  lerp: ({ v, n }) => xy(vec.lerp(v(0), v(2), n(4))),
  vec3: ({ v, n }) => {
    const [a, b, by] = [{ ...v(0), z: n(2) }, { ...v(3), z: n(5) }, n(5)];
    const vectors = [
      vec3.add(a, b),
      vec3.sub(a, b),
      vec3.scale(a, by),
      vec3.cross(a, b),
      vec3.withLen(a, by),
      vec3.toward(a, b, by),
      vec3.lerp(a, b, by),
    ];
    return [
      vec3.dot(a, b),
      vec3.len(a),
      vec3.distance(a, b),
      Number(vec3.within(a, b, by)),
      ...vectors.flatMap(({ x, y, z }) => [x, y, z]),
    ];
  },
  checksum: ({ v, all }) =>
    new fixed.Checksum()
      .vec(v(0))
      .bytes(Uint8Array.from(all.slice(2)))
      .sum(),
  chase: ({ u }) => chase(u(0), u(1), u(2)),
};

function call(name: string, args: number[]): number[] {
  const run = functions[name];
  if (!run) throw new Error(`unknown function ${name}`);
  return [run(reader(args))].flat();
}

function chase(seed: number, count: number, turns: number): number {
  const units = Array.from({ length: count }, () => vec.zero);
  const sum = new fixed.Checksum();
  for (let turn = 1; turn <= turns; turn++) {
    units.forEach((unit, i) => {
      const dice = new rng.Stream(seed, 0).at(turn, i);
      const stumble = vec.rotate({ x: fixed.int(9), y: fixed.zero }, fixed.raw(dice.between(0, fixed.twoPi)));
      units[i] = vec.add(vec.toward(unit, units[(i + 1) % count] ?? unit, fixed.half), stumble);
      sum.vec(units[i]);
    });
  }
  return sum.sum();
}

function sweep(name: string, count: number): number {
  const random = new rng.LCG(1);
  const sum = new fixed.Checksum();
  const argument = () => random.uint32() >> (random.uint32() >>> 27);
  for (let i = 0; i < count; i++) {
    for (const result of call(name, [0, 1, 2, 3, 4, 5].map(argument))) sum.int(result);
  }
  return sum.sum();
}

function evaluate([name = "", ...words]: string[]): string | number {
  const [text = ""] = words;
  switch (name) {
    case "parse":
      try {
        return fixed.parse(decodeURIComponent(text));
      } catch {
        return "error";
      }
    case "format":
      return fixed.format(fixed.raw(Number(text)));
    case "commitment":
      return bytesToHex(rng.commitment(hexToBytes(text)));
    case "drawn":
      return rng.drawn(hexToBytes(text), Number(words[1]), Number(words[2]));
    case "sweep":
      return sweep(text, Number(words[1]));
    default:
      return call(name, words.map(Number)).join(" ");
  }
}

const file = new URL("../../../internal/dev/vectors/testdata/vectors.txt", import.meta.url);
const vectors = readFileSync(file, "utf8")
  .split("\n")
  .filter((line) => line !== "" && !line.startsWith("#"))
  .map((line) => line.split(" = "));

test.each(vectors)("%s = %s", (line, want) => expect(String(evaluate(line.split(" ")))).toBe(want), 60_000);
