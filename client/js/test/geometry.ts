// Answers the calls of sync/walls/ports_test.go, from standard input.
import { readFileSync } from "node:fs";
import { type Contact, fixed, Space, type Wall, Walls } from "../src/index.js";

let [list, space, numbers]: [Wall[], Space, number[]] = [[], new Space(new Walls(), 1), []];

const next = () => numbers.shift() ?? 0;
const point = () => ({ x: next(), y: next() });
const circle = () => ({ ...point(), radius: next(), z: next(), ignores: next() });
const body = () => space.body(next());
const told = (contact?: Contact) => (contact ? [contact.wall, contact.at, contact.side] : []);

const calls: Record<string, () => unknown> = {
  wall() {
    const wall = { height: next(), layer: next(), door: "d".repeat(next()) };
    list.push({ ...wall, points: Array.from({ length: numbers.length / 2 }, () => [next(), next()]) });
  },
  space() {
    space = new Space(new Walls(list).within([next(), next(), next(), next()]), next());
    [list, space.budget] = [[], next()];
  },
  door: () => space.setDoor("d".repeat(next()), next() === 1),
  ask() {
    const [c, to, m] = [circle(), point(), space.walls];
    const hit = space.sweep(c, to, 1);
    return [
      [m.contains(c, c.z), m.fits(c), m.free(c), m.move(c, to), m.clear(c, to), m.path(c, to)],
      [told(m.sweep(c, to)), told(m.cast(c, to, c.z, 30)), space.overlap(c).map(({ id }) => id)],
      hit?.body && [hit.body.id, hit.at],
    ];
  },
  add: () => void space.add(next(), { ...circle(), layer: next(), speed: next(), fixed: next() === 1 }),
  remove: () => space.remove(next()),
  go: () => body()?.goTo(point(), next()),
  chase: () => body()?.chase(next(), next()),
  steer: () => body()?.steer(next(), next()),
  dash: () => body()?.dash(point(), next()),
  stop: () => body()?.stop(),
  step() {
    const events = Array.from({ length: next() }, () => space.step()).flat();
    const sum = new fixed.Checksum();
    sum.bytes(space.save());
    const touching = space.touching().length;
    space.load(space.save());
    return [events.map(({ body, kind }) => [body, kind === "unreachable"]), touching, sum.sum(), true];
  },
};

function flatten(answer: unknown): number[] {
  if (answer === undefined) return [];
  return typeof answer === "object" ? Object.values(answer ?? {}).flatMap(flatten) : [Number(answer)];
}

const answers = readFileSync(0, "utf8")
  .split("\n")
  .map((line) => {
    const [name = "", ...words] = line.split(" ");
    numbers = words.map(Number);
    return flatten(calls[name]?.()).join(" ");
  });
console.log(answers.join("\n"));
