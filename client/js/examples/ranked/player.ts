// One player's way from the queue to the end of a duel.
import { setTimeout } from "node:timers/promises";
import { type Client, Runner, type wire } from "douki";
import { button, Duel, type Weapon } from "./duel.js";
import { version } from "./version.js";

export async function playDuel(client: Client, weapon: Weapon): Promise<wire.End> {
  const ref = await client.queue({ preset: "duel", version, minPlayers: 2, maxPlayers: 2 });
  const match = await client.join(ref);
  match.send({ type: "pick", data: new TextEncoder().encode(weapon) });
  match.send({ type: "ready" });

  let duel: Duel | undefined;
  const runner = new Runner(match, (start) => (duel = new Duel(start)), {
    rollback: 8,
    repeatOps: true,
    input: () => duel && Uint8Array.of(heldButtons(duel, match.welcome.slot)),
    confirmed(_, state) {
      const [, winner] = JSON.parse(new TextDecoder().decode(state));
      if (winner !== null) match.send({ type: "result", data: new TextEncoder().encode(String(winner)) });
    },
  });
  for (; ; await setTimeout(16)) {
    for (const event of runner.update(performance.now())) {
      if (event.type === "end") return event;
      if (event.type === "status" && event.state === "closed") throw event.error;
    }
  }
}

/** A bot closes in and strikes. A real game reads its pad here. */
function heldButtons({ fencers: [first, second] }: Duel, slot: number): number {
  const ahead = slot === 1 ? second.x - first.x : first.x - second.x;
  if (Math.abs(ahead) <= 20) return button.strike;
  return button.strike | (ahead > 0 ? button.right : button.left);
}
