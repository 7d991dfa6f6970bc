// The game's rules. They run on the server, and all that they keep is in the state of game.proto.
import { defineRules, type Entity, type Match } from "./generated/game";

const fullHealth = 100;
const swordDamage = 10;
const swordReach = 100;
const biteDamage = 5;
const biteReach = 50;
/** A slime wakes when a hero is this near. */
const scent = 420;

export default defineRules({
  start(m) {
    nextWave(m);
  },

  joined(m, hero) {
    hero.state.name = `Hero ${hero.slot}`;
    hero.state.health ||= fullHealth;
  },

  tick(m) {
    const slimes = m.all("Slime");
    if (slimes.length === 0) nextWave(m);
    for (const slime of slimes) {
      if (slime.state.rest > 0) slime.state.rest--;
      const prey = m.nearest(slime, "Hero");
      if (!prey || slime.distanceTo(prey) > scent) continue;
      slime.chase(prey);
      if (slime.state.rest === 0 && slime.distanceTo(prey) <= biteReach) {
        slime.state.rest = m.tickRate;
        bite(m, prey);
      }
    }
  },

  // Everyone gets a coin's gold, so that friends do not race for it.
  touched(m, a, b) {
    if (a.kind !== "Hero" || b.kind !== "Coin") return;
    for (const { state } of m.all("Hero")) {
      state.gold += b.state.value;
      state.health = Math.min(fullHealth, state.health + 5);
    }
    m.remove(b);
  },

  commands: {
    attack(m, hero) {
      const struck = m.within(hero, swordReach, "Slime");
      for (const slime of struck) {
        slime.state.health -= swordDamage;
        if (slime.state.health > 0) {
          slime.dash({ x: slime.x - hero.x, y: slime.y - hero.y }, 3);
          continue;
        }
        m.state.slain++;
        const coin = m.spawn("Coin", slime, { value: m.state.wave });
        coin.setBody({ radius: 14, sensor: true });
        coin.setSpeed(60);
        coin.chase(hero);
        m.remove(slime);
      }
      hero.emit("Swing", { hero: hero.id, reach: swordReach });
      return { wounded: struck.length };
    },
  },
});

/** Puts a slime on each nest of the map, tougher and faster than the last. */
function nextWave(m: Match) {
  const wave = ++m.state.wave;
  const health = 20 + 10 * wave;
  for (const nest of places(m, "nest")) {
    m.spawn("Slime", nest, { health, fullHealth: health }).setSpeed(Math.min(90 + 15 * wave, 240));
  }
}

/** A hero who falls wakes at the camp, with half their gold. */
function bite(m: Match, hero: Entity<"Hero">) {
  hero.state.health -= biteDamage;
  if (hero.state.health > 0) return;
  hero.state.health = fullHealth;
  hero.state.gold = Math.floor(hero.state.gold / 2);
  const [camp] = places(m, "camp");
  if (camp) hero.teleport(camp);
}

function places(m: Match, kind: string) {
  return m.map.objects.filter((object) => object.class === kind);
}
