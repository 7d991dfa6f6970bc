// The twin of rules.go.
import { defineRules, type Match } from "./generated/game";

const [monsters, monsterHealth, monsterSpeed, fullHealth, biteReach, swordDamage, edge] = [50, 30, 150, 100, 60, 10, 2000];

export default defineRules({
  start(m) {
    for (let i = 0; i < monsters; i++) spawn(m);
  },
  joined(_, hero) {
    hero.state.health = fullHealth;
  },
  tick(m) {
    for (const monster of m.all("Monster")) {
      const prey = m.nearest(monster, "Hero");
      if (!prey) return;
      monster.chase(prey);
      if (monster.distanceTo(prey) > biteReach || m.tick < monster.state.hungryAt) continue;
      monster.state.hungryAt = m.tick + m.tickRate;
      if (--prey.state.health <= 0) prey.state.health = fullHealth;
    }
  },
  commands: {
    attack(m, hero) {
      const monster = m.nearest(hero, "Monster");
      if (!monster) throw new Error("there are always monsters");
      monster.state.health -= swordDamage;
      const left = monster.state.health;
      if (left <= 0) {
        hero.state.kills++;
        m.remove(monster);
        spawn(m);
      }
      return { left };
    },
  },
});

function spawn(m: Match) {
  const at = { x: m.random.int(0, edge - 1), y: m.random.int(0, edge - 1) };
  m.spawn("Monster", at, { health: monsterHealth }).setSpeed(monsterSpeed);
}
