// Plays the game `stall` on the server whose port is its argument.
import assert from "node:assert/strict";
import { WebSocket } from "ws";
import { Sale, Shopper, Stall, schema } from "../../../../internal/dev/stall/generated/game.js";
import { WorldView } from "../../src/index.js";
import { newUser } from "./user.js";

Object.assign(globalThis, { WebSocket });

const client = await newUser();
const match = await client.join(await client.create({ preset: "mmo", game: "stall" }));
await match.waitFor("start");

const receipt = await match.call(schema.commands.buy, { apples: 2 });
assert.deepEqual(receipt, { apples: 2, margin: 0 });
await assert.rejects(match.call(schema.commands.buy, { apples: -1 }), { code: "refused" });

const purchases = Array.from({ length: 40 }, async () => {
  const { apples } = await match.call(schema.commands.buy, { apples: 1 });
  if (apples % 10 === 0) match.drop();
});
await Promise.all(purchases);
assert.equal((await match.call(schema.commands.buy, { apples: 1 })).apples, 43);

const view = new WorldView(match);
let [hat, buyer] = ["", ""];
view.onChange(Shopper, "hat", (_entity, _old, now) => {
  hat = now.hat;
});
match.setState(Shopper, { hat: "fez", apples: 99 });
while (!(hat && buyer && view.matchState(Stall).sold === 43)) {
  for (const event of view.update(performance.now())) buyer = Sale.of(event)?.buyer ?? buyer;
  await new Promise((resolve) => setTimeout(resolve, 16));
}
assert.deepEqual(view.stateOf(Shopper, match.welcome.entity), { apples: 43, hat: "fez" });
match.close();
await assert.rejects(match.call(schema.commands.buy, { apples: 1 }), { code: "not_run" });
