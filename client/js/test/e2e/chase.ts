import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import {
  type Event,
  fixed,
  type Match,
  play,
  Runner,
  type RunnerOptions,
  type wire,
} from "../../src/index.js";
import { Chase } from "../chase.js";
import { newUser } from "./user.js";

/** A runner of Chase, with all that it was told. */
export class Hunter {
  readonly runner: Runner;
  readonly checksums: number[] = [];
  readonly events: Event[] = [];
  game: Chase | undefined;

  constructor(match: Match, options: RunnerOptions = {}) {
    const begin = (start: wire.Start) => {
      this.game = new Chase(start);
      return this.game;
    };
    this.runner = new Runner(match, begin, {
      ...options,
      confirmed: (turn, state) => {
        this.checksums[turn.turn - 1] = new fixed.Checksum().bytes(state).sum();
        options.confirmed?.(turn, state);
      },
    });
  }

  get states(): string[] {
    return this.events.flatMap((event) => (event.type === "status" ? [event.state] : []));
  }

  saw(type: Event["type"]): boolean {
    return this.events.some((event) => event.type === type);
  }
}

export async function playUntil(hunters: Hunter[], done: () => boolean): Promise<void> {
  for (; !done(); await sleep(8)) {
    for (const { runner, events } of hunters) events.push(...runner.update(performance.now()));
  }
}

/** Plays against the Go client through a reconnect, and prints the checksum of every turn. */
export async function chase(id: string, turns: string, outage: string): Promise<void> {
  const last = Number(turns);
  const user = await newUser();
  const match = await user.join({ id }, { encoding: outage === "drop" ? "protobuf" : "json" });
  const hunter: Hunter = new Hunter(match, {
    rollback: 8,
    confirmed({ turn }, state) {
      if (turn < last && turn % 3 === 0) hunter.runner.queue(Uint8Array.of(turn % 256));
      if (turn % 50 === 0) match.send({ type: "draw", id: turn, bound: 6 });
      if (turn === last / 2 && outage === "drop") match.drop();
      if (turn === last) match.send({ type: "result", data: state });
    },
  });
  await playUntil([hunter], () => hunter.states.includes("closed"));

  assert.ifError(match.error);
  assert.equal(hunter.events.find((event) => event.type === "end")?.reason, "finished");
  assert.deepEqual(hunter.states.slice(0, 2), ["reconnecting", "connected"]);
  assert(!hunter.saw("desync") && !hunter.saw("fault") && hunter.runner.progress.rollbacks > 0);

  const replay = await play(user.replayPages(match.welcome.key));
  const viewer = new Hunter(replay, { stepsPerUpdate: 1000 });
  await playUntil([viewer], () => viewer.states.includes("closed"));
  assert.ifError(replay.error);
  assert.deepEqual(viewer.checksums, hunter.checksums);
  console.log(JSON.stringify(hunter.checksums.slice(0, last)));
}
