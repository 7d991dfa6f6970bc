// The twin of rules.go. The trials from "count" on are for workers alone.
import { defineRules, type Match, OldHero, Refusal } from "./generated/game";

const note = (m: Match, text: string) => m.emit("Note", { text });
const textOf = (bytes: Uint8Array) => new TextDecoder().decode(bytes);

export default defineRules({
  start(m) {
    if (m.zone) m.spawn("Slime", { x: 300, y: 100 }, { health: 30 });
  },
  admit({ tags, entry }) {
    if (tags.closed) throw new Refusal(`closed ${tags.closed}`);
    return { at: { x: 150, y: 100 }, value: entry || "front" };
  },
  joined: (m, hero) => note(m, `joined at ${hero.x},${hero.y} by the ${hero.admitted} with ${hero.state.gold} gold`),
  left(_, hero) {
    if (hero.hasQuit) hero.state.gold--;
  },
  arrived: (m, { x, y }) => note(m, `arrived at ${x},${y}`),
  unreachable: (m, { x }) => note(m, `stuck at x ${x}`),
  enteredArea: (m, _, area) => note(m, `entered ${area.name}`),
  leftArea: (m, _, area) => note(m, `left ${area.name}`),
  touched(m, a, b) {
    if (a.kind !== "Hero" || b.kind !== "Coin") return;
    a.state.gold++;
    m.remove(b);
    note(m, "took a coin");
  },
  sight(m, viewer, other, sees) {
    if (!sees && !viewer.isGone && !other.isGone && other.kind === "Slime") note(m, "lost sight of the slime");
  },
  allowFire(m, { data, miss }) {
    note(m, `fired ${textOf(data)}, missing by [${miss}]`);
    return true;
  },
  allowShot: (_, { data }) => textOf(data) !== "a blank",
  hit(m, _, victim) {
    if (victim.kind === "Slime") note(m, `hit, leaving ${--victim.state.health}`);
  },
  charged: (m, _, charge) => note(m, `charged ${charge.amounts.gems} for ${charge.note}, refused: ${!!charge.refusal}`),
  mailed: (m, to, data) => note(m, `mail for slot ${to?.slot ?? 0}: ${textOf(data)}`),
  refused: (m, _, payment) => note(m, `could not pay for ${payment.note}`),
  returned: (m, _, { cause, message }) => note(m, `came back, ${cause}: ${message}`),
  allowEvent(m, _, data) {
    note(m, `said ${textOf(data)}`);
    return false;
  },
  allowState(m, _, { hat }) {
    note(m, `tried ${hat} on`);
    return hat !== "a crown";
  },
  command(m, _, data) {
    m.state.deeds.push(textOf(data));
    return new TextEncoder().encode(m.state.deeds.join(" and "));
  },
  posted: (m, data) => void note(m, `was posted ${textOf(data)}`),
  expired(m) {
    m.mail({ zone: m.tags.heir ?? "" }, new TextEncoder().encode(`${m.all("Slime").length} slime left`));
  },
  stopped(m, { reason, resumable, rolledBack }) {
    console.error(`${m.zone} stopped: ${reason}, resumable: ${resumable}, rolled back: ${rolledBack}`);
  },
  migrate: ({ plain, data }) => ({ gold: plain ? data.length : 10 * OldHero.decode(data).apples }),
  ended: ({ result, places = [] }) => console.error(`ended with ${atob(result)} [${places.join(" ")}]`),
  referee() {
    let played = false;
    return {
      step() {
        played = true;
      },
      save: () => Uint8Array.of(Number(played)),
      load([saved]) {
        played = saved === 1;
      },
      result: () => (played ? new TextEncoder().encode("judged") : undefined),
    };
  },
  timers: {
    ring: (m, ticks: number) => note(m, `rang after ${ticks} ticks`),
  },
  work: {
    keepAndRead: {
      async run(nakama, userId: string) {
        const key = { collection: "cases", key: "luck", userId };
        await nakama.write(key, { lucky: 7 });
        return (await nakama.read<{ lucky: number }>(key))?.lucky;
      },
      done: (m, lucky: number) => note(m, `read ${lucky}`),
    },
  },
  commands: {
    try(m, hero, { name }) {
      const slime = m.nearest(hero, "Slime");
      if (!slime) throw new Error("the slime is gone");
      let text = "";
      switch (name) {
        case "look":
          text =
            `${hero.state.gold} gold at ${hero.x},${hero.y}; deeds [${m.state.deeds.join(" ")}]; ` +
            `${m.all("Slime").length} slime of ${slime.state.health} at ${slime.x},${slime.y}; gate open: ${m.walls.isOpen("gate")}`;
          break;
        case "refuse":
        case "throw":
        case "meddle":
          hero.state.gold += 5;
          m.state.deeds.push(name);
          m.spawn("Slime", { x: 400, y: 200 }, { health: 7 });
          m.remove(slime);
          hero.teleport({ x: 100, y: 100 });
          m.setDoor("gate", true);
          m.pay(hero, { gems: 5 });
          note(m, "meddled");
          if (name === "throw") throw new Error("a secret");
          if (name === "refuse") throw new Refusal("not today");
          break;
        case "walk":
          slime.goTo({ x: 250, y: 350 });
          break;
        case "walk to a closed gate":
          m.setDoor("gate", false);
          slime.goTo({ x: 800, y: 350 });
          break;
        case "cast": {
          slime.teleport({ x: 300, y: 100 });
          const [wall, body] = [m.cast(hero, { x: 900, y: 100 }, () => false), m.cast(hero, { x: 900, y: 100 })];
          text = `wall at ${wall?.x},${wall?.y}; slime at ${body?.x},${body?.y}`;
          break;
        }
        case "squeeze": {
          const other = m.spawn("Slime", { x: 503, y: 200 });
          text = `${other.x},${other.y}`;
          other.setBody({ radius: 30 });
          text += `; ${other.x},${other.y}`;
          other.move({ x: 518, y: 200 });
          text += `; ${other.x},${other.y}`;
          other.teleport({ x: 5000, y: 200 });
          text += `; ${other.x},${other.y}`;
          m.remove(other);
          break;
        }
        case "drop a coin":
          m.spawn("Coin", hero).setBody({ radius: 10, sensor: true });
          break;
        case "hide":
          slime.setVisibility("never", hero);
          break;
        case "look back":
          hero.showKillCam(hero, 30);
          hero.clip(1, "looked back");
          break;
        case "wait":
          m.cancel(m.after(0.1, "ring", 2));
          m.after(0.2, "ring", 4);
          break;
        case "work":
          m.work("keepAndRead", hero.userId);
          break;
        case "buy":
          for (const gems of [6, 5]) m.charge(hero, { gems }, "a hat");
          break;
        case "mail":
          m.mail(hero, new TextEncoder().encode("hello"));
          break;
        case "travel":
          hero.travel({ preset: m.tags.road ?? "", entry: "back" });
          break;
        case "detour":
          hero.travel({ preset: m.tags.detour ?? "" });
          break;
        case "survey":
          text =
            `in [${hero.state.hat}] at ${hero.x},${hero.y} sees ${hero.view().length}; ` +
            `slime of radius ${slime.radius} at ${slime.x},${slime.y} sees ${slime.view().length}`;
          for (const [larger, smaller] of m.overlaps()) text += `; ${larger.id} over ${smaller.id}`;
          break;
        case "swell":
          m.setBody("Slime", { radius: 90, sensor: true });
          slime.move({ x: 250, y: 100 });
          break;
        case "dash":
          slime.dash({ x: 100, y: 0 }, 1);
          break;
        case "chase":
          slime.setSpeed(400);
          slime.chase(hero, 40);
          break;
        case "shout":
          hero.emit("Note", { text: "nearby" });
          m.emitAt(hero, "Note", { text: "here" });
          hero.tell("Note", { text: "to you" });
          break;
        case "scribble":
          m.write({ collection: "cases", key: "scribble", userId: hero.userId }, {});
          m.notify(hero, "scribbled");
          m.pay("00000000-0000-4000-8000-000000000001", { gems: 1 }, "a ghost");
          break;
        case "mail the zone":
          m.mail({ zone: m.zone }, new TextEncoder().encode("to all"));
          break;
        case "score":
          m.score("cases", hero, 12, 3);
          break;
        case "end with too many places":
          m.end("", [1, 2, 3, 4]);
          break;
        case "win":
          m.end("won", [2, 1]);
          break;
        case "end":
          m.end("the end");
          break;
        case "count":
          m.saveFirst();
          text = `${++hero.state.gold}`;
          break;
        case "spin":
        case "spin again":
          for (;;) hero.state.gold++;
      }
      return { text, slime: slime.id };
    },
  },
});
