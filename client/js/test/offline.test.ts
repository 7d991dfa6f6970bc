import { create } from "@bufbuild/protobuf";
import { expect, test } from "vitest";
import { type Event, Local, Playback, Runner, rng, wire } from "../src/index.js";
import { Toy } from "./toy.js";

test.each([0, 6])("a local match is played by the same runner, with a rollback of %i", (rollback) => {
  const others = () => [{ slot: 2, ops: [Uint8Array.of(2)] }];
  const local = new Local({ tickRate: 60, players: [{ username: "me" }, { username: "bot" }], others });
  const [turns, events]: [wire.Turn[], Event[]] = [[], []];
  const runner = new Runner(local, (start) => new Toy(start), {
    rollback,
    input: (turn) => Uint8Array.of(turn),
    confirmed: (turn) => turns.push(turn),
  });
  for (let frame = 0; frame < 240; frame++) {
    if (frame === 100) local.send({ type: "draw", id: 1, bound: 6 });
    if (frame === 230) local.send({ type: "result", data: Uint8Array.of(1) });
    events.push(...runner.update((frame * 1000) / 60));
  }
  expect(turns.length).toBeGreaterThan(225);
  for (const { turn, inputs } of turns.slice(10)) {
    expect(inputs.map(({ ops }) => ops)).toEqual([[Uint8Array.of(turn)], [Uint8Array.of(2)]]);
  }
  const end = events.find((event) => event.type === "end");
  expect(end?.result).toEqual(Uint8Array.of(1));
  expect(turns.flatMap(({ draws }) => draws)).toMatchObject([
    { value: rng.drawn(end?.secret ?? new Uint8Array(), 1, 6) },
  ]);
});

test("a playback plays, pauses, rewinds and seeks", () => {
  const start = create(wire.StartSchema, { seed: 3 });
  const turns = Array.from({ length: 3000 }, (_, i) => create(wire.TurnSchema, { turn: i + 1 }));
  const truth = new Toy(start);
  const states = [truth.save()];
  for (const turn of turns) {
    truth.step(turn);
    states.push(truth.save());
  }
  const recording = { label: new Local().welcome.label, start, turns, end: create(wire.EndSchema) };
  const playback = new Playback(recording, (start) => new Toy(start));
  let now = 0;
  playback.update(now);
  const afterASecond = (want: number) => {
    for (let frame = 0; frame < 40; frame++) {
      now += 25;
      playback.update(now);
    }
    expect([playback.turn, playback.game.save()]).toEqual([want, states[want]]);
  };
  afterASecond(10);
  playback.speed = 16;
  afterASecond(170);
  playback.speed = -8;
  afterASecond(90);
  playback.paused = true;
  afterASecond(90);
  const random = new rng.Stream(1, 0);
  for (let i = 0; i < 50; i++) {
    const turn = random.below(3200);
    playback.seek(turn);
    afterASecond(Math.min(turn, 3000));
  }
});
