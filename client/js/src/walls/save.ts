import { Mover, maxSpeed } from "./body.js";
import { fine, type Point } from "./vector.js";

/** It begins a saved Space. All of that is zigzag varints, in the order of `encode`. */
const version = 1;
const kinds = ["idle", "steering", "going", "chasing"] as const;

export interface Saved {
  readonly steps: number;
  readonly debt: number;
  readonly served: number;
  readonly open: readonly number[];
  readonly bodies: Mover[];
}

export function encode({ steps, debt, served, open, bodies }: Saved): Uint8Array {
  const bytes: number[] = [];
  const put = (...numbers: number[]) => {
    for (const n of numbers) {
      let rest = n < 0 ? -2 * n - 1 : 2 * n;
      for (; rest >= 128; rest = Math.floor(rest / 128)) bytes.push((rest & 127) | 128);
      bytes.push(rest);
    }
  };
  put(version, steps, debt, served, open.length, ...open, bodies.length);
  for (const b of bodies) {
    const flags = +b.fixed + 2 * +b.lost + 4 * +b.resting + 8 * +b.caught + 16 * +b.short;
    put(b.id, flags, b.x | 0, b.y | 0, b.radius | 0, b.z | 0, b.ignores >>> 0, b.layer | 0, b.speed | 0);
    put(b.fractionX, b.fractionY, b.velocityX, b.velocityY, b.dashBy.x, b.dashBy.y, b.dashSteps);
    put(
      kinds.indexOf(b.kind),
      b.goal.x,
      b.goal.y,
      b.targetId,
      b.within,
      b.record,
      b.stalled,
      b.side,
      b.points.length,
    );
    for (const { x, y } of b.points) put(x, y);
  }
  return Uint8Array.from(bytes);
}

export function decode(data: Uint8Array): Saved {
  if (data.length === 0) return { steps: 0, debt: 0, served: 0, open: [], bodies: [] };
  const damaged = () => new Error("the saved space is damaged");
  let at = 0;
  const between = (low: number, high: number) => {
    let zigzag = 0;
    for (let weight = 1, byte: number | undefined = 128; byte >= 128; weight *= 128) {
      byte = data[at++];
      if (byte === undefined) throw damaged();
      zigzag += (byte & 127) * weight;
    }
    const n = zigzag % 2 ? -(zigzag + 1) / 2 : zigzag / 2;
    if (!(n >= low && n <= high)) throw damaged();
    return n;
  };
  const count = () => between(0, 0x4000000000000);
  const int = () => between(-0x80000000, 0x7fffffff) | 0;
  const uint = () => between(0, 0xffffffff) >>> 0;
  const upTo = (limit: number) => between(-limit, limit);
  const point = (): Point => ({ x: int(), y: int() });
  const list = <T>(item: () => T) => Array.from({ length: between(0, data.length - at) }, item);
  let lastId = -1;
  const body = () => {
    lastId = between(lastId + 1, 0xffffffff);
    const [b, flags] = [new Mover(lastId >>> 0), between(0, 31)];
    const flag = (bit: number) => (flags & bit) !== 0;
    [b.fixed, b.lost, b.resting, b.caught, b.short] = [flag(1), flag(2), flag(4), flag(8), flag(16)];
    [b.x, b.y, b.radius, b.z, b.ignores, b.layer, b.speed] = [
      int(),
      int(),
      int(),
      int(),
      uint(),
      int(),
      int(),
    ];
    [b.fractionX, b.fractionY] = [upTo(fine / 2) | 0, upTo(fine / 2) | 0];
    [b.velocityX, b.velocityY, b.dashBy, b.dashSteps] = [
      upTo(2 * maxSpeed * fine),
      upTo(2 * maxSpeed * fine),
      point(),
      int(),
    ];
    [b.kind, b.goal, b.targetId, b.within] = [kinds[between(0, 3)] ?? "idle", point(), uint(), int()];
    [b.record, b.stalled, b.side] = [count(), count(), upTo(1)];
    b.follow(list(point));
    return b;
  };
  const found = count();
  if (found !== version)
    throw new Error(`the saved space has version ${found}, and this release reads ${version}`);
  const saved = { steps: count(), debt: count(), served: uint(), open: list(int), bodies: list(body) };
  if (at < data.length) throw damaged();
  return saved;
}
