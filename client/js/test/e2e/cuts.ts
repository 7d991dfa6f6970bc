// It runs in Node and in a browser.
import { Client as Nakama } from "@heroiclabs/nakama-js";
import { authenticateDevice, Client } from "../../src/index.js";

/** Plays through a proxy that cuts Douki's socket now and then. Every op must come back once, and in order. */
export async function playThroughCuts(user: Client): Promise<void> {
  const lockstep = { late_turns: 600, kick_turns: 600 };
  const match = await user.join(await user.create({ tick_rate: 30, world: null, lockstep }), {
    reconnectForMs: 0,
  });
  const sent: number[] = [];
  const echoed: number[] = [];
  for (let moves = 0; moves < 3 || echoed.length < sent.length; ) {
    const { turn, inputs } = await match.waitFor("turn");
    echoed.push(...inputs.flatMap(({ ops }) => ops.flatMap((op) => [...op])));
    if (match.onDoukiSocket === (moves % 2 === 0)) moves++;
    if (moves >= 3) continue;
    match.send({ type: "input", turn: turn + 2, ops: [Uint8Array.of(turn)] });
    sent.push(turn % 256);
  }
  match.close();
  if (`${echoed}` !== `${sent}`) throw new Error(`${sent} came back as ${echoed}`);
}

export async function inPage(): Promise<void> {
  const nakama = new Nakama("defaultkey", location.hostname, location.port);
  await playThroughCuts(new Client(nakama, await authenticateDevice(nakama, crypto.randomUUID())));
}
