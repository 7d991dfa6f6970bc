import { defineRules, type Match, Refusal } from "./generated/game.js";

const reach = 80;

export default defineRules({
  start(m) {
    raiseGhouls(m);
  },

  joined(_, knight) {
    knight.state.health ||= 100;
  },

  tick(m) {
    for (const ghoul of m.all("Ghoul")) ghoul.chase(m.nearest(ghoul, "Knight"));
  },

  touched(_, knight, ghoul) {
    if (knight.kind !== "Knight" || ghoul.kind !== "Ghoul") return;
    knight.state.health -= 5;
    ghoul.emit("Howl", { ghoul: ghoul.id });
  },

  commands: {
    strike(m, knight, { target }) {
      const ghoul = m.get("Ghoul", target);
      if (!ghoul || knight.distanceTo(ghoul) > reach) throw new Refusal("nothing is in reach");
      ghoul.state.health -= 10;
      if (ghoul.state.health <= 0) {
        m.remove(ghoul);
        m.state.slain++;
        knight.state.gold += m.random.int(1, 6);
        knight.state.bag.push("bone");
        m.after(5, "raiseGhouls");
      }
      return { left: ghoul.state.health };
    },
  },

  timers: { raiseGhouls },
});

function raiseGhouls(m: Match) {
  for (const place of m.map.objects) if (place.class === "grave") m.spawn("Ghoul", place, { health: 20 });
}
