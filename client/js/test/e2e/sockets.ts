import assert from "node:assert/strict";
import { newUser } from "./user.js";

/** Plays through a proxy that cuts Douki's socket now and then. Every op comes back once, and in order. */
export async function sockets(): Promise<void> {
  const user = await newUser();
  const ref = await user.create({
    tick_rate: 30,
    world: null,
    lockstep: { late_turns: 600, kick_turns: 600 },
  });
  const match = await user.join(ref, { reconnectForMs: 0 });
  const sent: number[] = [];
  const echoed: number[] = [];
  for (let moves = 0; moves < 3 || echoed.length < sent.length; ) {
    const { turn, inputs } = await match.waitFor("turn");
    echoed.push(...inputs.flatMap(({ ops }) => ops.flatMap((op) => [...op])));
    if (match.onDoukiSocket === (moves % 2 === 0)) moves++;
    if (moves >= 3) continue;
    assert(match.send({ type: "input", turn: turn + 2, ops: [Uint8Array.of(turn)] }));
    sent.push(turn % 256);
  }
  assert.deepEqual(echoed, sent);
  match.close();
}
