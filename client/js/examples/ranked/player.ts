// One player's way from the queue to the end of a duel.
import { setTimeout } from "node:timers/promises";
import { type Client, Runner, type wire } from "douki";
import { Duel, resultOf } from "./duel.js";
import { Bout, Buttons } from "./generated/game.js";
import { version } from "./version.js";

export async function playDuel(client: Client, weapon: "dagger" | "spear"): Promise<wire.End> {
  const ref = await client.queue({ preset: "duel", version });
  const match = await client.join(ref);
  match.send({ type: "pick", data: new TextEncoder().encode(weapon) });
  match.send({ type: "ready" });

  let duel: Duel | undefined;
  const runner = new Runner(match, (start) => (duel = new Duel(start)), {
    rollback: 8,
    repeatOps: true,
    input: () => duel && Buttons.op(heldButtons(duel.state, match.welcome.slot)),
    confirmed(_, state) {
      const data = resultOf(Bout.decode(state));
      if (data) match.send({ type: "result", data });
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
function heldButtons({ first, second }: Bout, slot: number): Buttons {
  const ahead = slot === 1 ? second.x - first.x : first.x - second.x;
  return { left: ahead < -20, right: ahead > 20, strike: true };
}
