import { readFileSync } from "node:fs";
import { fromBinary } from "@bufbuild/protobuf";
import { expect, test } from "vitest";
import { type Event, Walls, WorldPlayback, WorldView, wire } from "../src/index.js";

interface Vector {
  label: string;
  frames: string;
  /** Two hashes for each tick of each slot, of the view and of the news. They are 0 while the player was away. */
  live: number[][];
}

const vectors: Vector[] = JSON.parse(
  readFileSync(new URL("../../testdata/playback.json", import.meta.url), "utf8"),
);
const footageOf = ({ label, frames }: Vector) => ({
  label,
  frames: fromBinary(wire.FramesSchema, Buffer.from(frames, "base64")).frames,
});
const hash = (numbers: number[]) => numbers.reduce((h, n) => Math.imul(h ^ n, 16777619), 2166136261) >>> 0;
const counted = (bytes: Uint8Array) => [bytes.length, ...bytes];
const inOrder = (numbers: Iterable<number>) => [...numbers].sort((a, b) => a - b);

/** Makes a picture from the events alone. */
class Screen {
  entities = new Map<number, wire.Entity>();
  match: Uint8Array = new Uint8Array();
  private: Uint8Array = new Uint8Array();
  following = 0;
  open = new Set<number>();
  now = 0;

  constructor(readonly playback: WorldPlayback) {}

  /** Lets the time of a tick pass, and gives the two hashes. */
  step(): number[] {
    this.now += 100;
    this.playback.advance(this.now);
    const [jumped, heard]: [number[], number[]] = [[], []];
    for (let e: Event | undefined = this.playback.poll(); e; e = this.playback.poll()) {
      if (e.type === "world") jumped.push(...this.apply(e));
      else if (e.type === "event") heard.push(e.entity, ...counted(e.data));
      else if (e.type === "verdict")
        heard.push(e.id, e.attacker, e.victim, ...counted(Buffer.from(e.reason)));
      else if (e.type === "fault") throw e.error;
    }
    const view = [...this.entities.values()]
      .sort((a, b) => a.id - b.id)
      .flatMap((e) => [e.id, e.kind, e.slot, e.x, e.y, e.z, e.yaw, ...counted(e.state)]);
    view.push(...counted(this.match), ...counted(this.private), this.following, ...inOrder(this.open));
    return [hash(view), hash([...inOrder(jumped), ...heard])];
  }

  apply(world: wire.World): number[] {
    for (const id of world.left) this.entities.delete(id);
    for (const entity of world.entered) this.entities.set(entity.id, { ...entity });
    for (const change of [...world.moved, ...world.changed])
      Object.assign(this.entities.get(change.id) ?? {}, change);
    this.match = world.matchState ?? this.match;
    this.private = world.privateState ?? this.private;
    this.following = world.following ?? this.following;
    for (const door of world.opened) this.open.add(door);
    for (const door of world.closed) this.open.delete(door);
    return world.jumped;
  }
}

test.for([...vectors.keys()])("a playback equals what each player saw live, in world %i", (index) => {
  const vector = vectors[index] as Vector;
  vector.live.forEach((live, i) => {
    const screen = new Screen(new WorldPlayback(footageOf(vector)));
    screen.playback.view = i + 1;
    for (let at = 0; at < live.length; at += 2) {
      const got = screen.step();
      if (live[at]) expect(got, `slot ${i + 1}, tick ${at / 2 + 1}`).toEqual(live.slice(at, at + 2));
    }
  });

  const screen = new Screen(new WorldPlayback(footageOf(vector)));
  for (let step = 0, { playback } = screen; step < 200; step++) {
    playback.speed = (step % 7) - 3;
    if (step % 5 === 0) playback.seek((step * 37) % 120);
    if (step % 3 === 0) playback.view = (step % 11) % 6;
    const [view] = screen.step();
    const live = vector.live[playback.view - 1]?.[2 * playback.shownTick() - 2];
    if (live) expect(view, `step ${step}`).toBe(live);
  }
});

test("a WorldView draws a playback, forwards and after a seek back", () => {
  const recording = footageOf(vectors[0] as Vector);
  const client = { map: async () => new Walls() };
  const playback = new WorldPlayback(recording, client);
  const world = new WorldView(playback);
  playback.seek(playback.last - 50);
  world.update(0);
  const places = (all: readonly { id: number; x: number; y: number }[]) => all.map((e) => [e.id, e.x, e.y]);
  const before = places(world.entities);
  world.update(3000);
  expect(places(world.entities)).toEqual(places(playback.entities()));
  expect(places(world.entities)).not.toEqual(before);
  playback.seek(playback.last - 50);
  world.update(3016);
  expect(places(world.entities)).toEqual(before);
});

test("a WorldView's own entity is that of the player whose view is played", () => {
  const footage = footageOf(vectors[0] as Vector);
  const playback = new WorldPlayback(footage);
  const world = new WorldView(playback);
  const own = [0, 2, 3, 0].map((view) => {
    playback.view = view;
    world.update(0);
    return world.own?.id;
  });
  expect(own).toEqual([undefined, 3, 5, undefined]);

  const killCam = new WorldView(new WorldPlayback({ ...footage, slot: 2 }));
  killCam.update(0);
  expect(killCam.own?.id).toBe(3);
});

test("a damaged frame is one fault, and the next keyframe goes on", () => {
  const footage = footageOf(vectors[0] as Vector);
  Object.assign(footage.frames[9]?.world ?? {}, { packed: Uint8Array.of(99, 1) });
  const [playback, sound] = [new WorldPlayback(footage), new WorldPlayback(footageOf(vectors[0] as Vector))];
  const faults = [0, 60_000].flatMap((now) => {
    sound.advance(now);
    playback.advance(now);
    return Array.from({ length: 1000 }, () => playback.poll()).filter((event) => event?.type === "fault");
  });
  expect(faults.map(({ error }) => error.message)).toEqual([expect.stringContaining("damaged at tick 10")]);
  expect(playback.entities()).toEqual(sound.entities());
  expect(() => new WorldPlayback({ label: footage.label })).toThrow("set world.record");
});
