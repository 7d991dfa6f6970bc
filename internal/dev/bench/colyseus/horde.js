// node horde.js
// Serves G from a whole Colyseus server, and prints its address. It is the twin of ../horde/rules.go.
// A steer is dx and dy, each a little-endian int16. The layout is the one that costs W's server least.
import { Room, Server } from "@colyseus/core";
import { schema, t } from "@colyseus/schema";
import { WebSocketTransport } from "@colyseus/ws-transport";

const [tickRate, edge, heroSpeed, fullSteer] = [20, 2000, 300, 1000];
const [monsters, monsterHealth, monsterSpeed, fullHealth, biteReach, swordDamage] = [50, 30, 150, 100, 60, 10];
const [steer, attack, wound] = [1, 2, 3];

const Hero = schema({ id: t.uint16(), xy: t.uint32(), health: t.uint8(), kills: t.uint16() }, "Hero");
const Monster = schema({ id: t.uint16(), xy: t.uint32(), health: t.uint8() }, "Monster");
const State = schema({ heroes: t.set(Hero), monsters: t.set(Monster) }, "State");

/** The game works on plain objects, and writes to the schema only what clients see. */
class Horde extends Room {
  maxClients = 4;
  heroes = [];
  monsters = [];
  lastId = 0;
  ticks = 0;

  onCreate() {
    this.state = new State();
    for (let i = 0; i < monsters; i++) this.monsters.push(this.spawn(this.state.monsters, new Monster({ health: monsterHealth })));
    this.onMessageBytes(steer, ({ userData: hero }, bytes) => {
      const [dx, dy] = [bytes.readInt16LE(0), bytes.readInt16LE(2)];
      const scale = heroSpeed / tickRate / Math.max(fullSteer, Math.sqrt(dx * dx + dy * dy));
      hero.dx = dx * scale;
      hero.dy = dy * scale;
    });
    this.onMessageBytes(attack, (client) => client.sendBytes(wound, Uint8Array.of(this.attack(client.userData))));
    // One timer, so that a step is sent at once.
    this.setTimestep(() => {
      this.step();
      this.broadcastPatch();
    }, 1000 / tickRate);
    this.patchRate = null;
  }

  onJoin(client) {
    client.userData = this.spawn(this.state.heroes, new Hero({ health: fullHealth, kills: 0 }));
    this.heroes.push(client.userData);
  }

  onLeave({ userData: hero }) {
    this.heroes.splice(this.heroes.indexOf(hero), 1);
    this.state.heroes.delete(hero.seen);
  }

  spawn(set, seen) {
    const body = { seen, x: 0, y: 0, dx: 0, dy: 0, hungryAt: 0 };
    seen.id = ++this.lastId & 0xffff;
    place(body, Math.random() * edge, Math.random() * edge);
    set.add(seen);
    return body;
  }

  step() {
    this.ticks++;
    for (const hero of this.heroes) place(hero, hero.x + hero.dx, hero.y + hero.dy);
    if (this.heroes.length === 0) return;
    for (const monster of this.monsters) {
      const prey = nearest(monster, this.heroes);
      const [dx, dy] = [prey.x - monster.x, prey.y - monster.y];
      const far = Math.sqrt(dx * dx + dy * dy);
      const share = Math.min(1, monsterSpeed / tickRate / far);
      place(monster, monster.x + dx * share, monster.y + dy * share);
      if (far > biteReach || this.ticks < monster.hungryAt) continue;
      monster.hungryAt = this.ticks + tickRate;
      prey.seen.health = prey.seen.health - 1 || fullHealth;
    }
  }

  attack(hero) {
    const monster = nearest(hero, this.monsters);
    const left = (monster.seen.health -= swordDamage);
    if (left > 0) return left;
    hero.seen.kills++;
    this.state.monsters.delete(monster.seen);
    this.monsters[this.monsters.indexOf(monster)] = this.spawn(this.state.monsters, new Monster({ health: monsterHealth }));
    return 0;
  }
}

function place(body, x, y) {
  body.x = Math.min(Math.max(x, 0), edge - 1);
  body.y = Math.min(Math.max(y, 0), edge - 1);
  body.seen.xy = Math.round(body.x) * 0x10000 + Math.round(body.y);
}

function nearest(from, bodies) {
  let best;
  let least = Number.POSITIVE_INFINITY;
  for (const body of bodies) {
    const far = (body.x - from.x) ** 2 + (body.y - from.y) ** 2;
    if (far < least) {
      best = body;
      least = far;
    }
  }
  return best;
}

const transport = new WebSocketTransport();
const server = new Server({ transport, greet: false });
server.define("world", Horde);
await server.listen(0, "127.0.0.1");
console.log(`127.0.0.1:${transport.server.address().port}`);
