import { defineRules, Refusal } from "./generated/game";

const applesPerOrder = 1;

export default defineRules({
  async admit({ userId }, nakama) {
    await nakama.write({ collection: "stall", key: "visit", userId }, { hat: "straw" });
    return { value: await nakama.read({ collection: "stall", key: "visit", userId }) };
  },
  joined(_, shopper) {
    shopper.state.hat = (shopper.admitted as { hat: string }).hat;
  },
  tick() {},
  commands: {
    buy(m, shopper, { apples }) {
      shopper.state.apples += apples * applesPerOrder;
      if (apples === -1) throw new Refusal(`no refunds, ${shopper.state.hat} hat`);
      if (apples === -2) throw new Error("the till is broken");
      while (apples === -3);
      if (apples === -4) process.exit(3);
      if (apples === -5) m.end("closed");
      if (apples === -6) m.pay(shopper, { gems: 5 });
      if (apples === -7) m.after(0.2, "refund", shopper.id);
      return { apples: shopper.state.apples };
    },
    haggle() {},
  },
  timers: {
    refund(m, id: number) {
      const shopper = m.get("Shopper", id);
      if (shopper) shopper.state.apples += 7;
    },
  },
  referee: () => ({ step() {}, save: () => new Uint8Array(1), load() {}, result: () => Uint8Array.of(7) }),
  migrate: () => ({ apples: 1000 }),
  async ended({ reason, players }, nakama) {
    await nakama.write({ collection: "stall", key: "end", userId: players[0]?.user_id }, { reason });
  },
});
