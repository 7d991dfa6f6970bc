// The game of moba.go.
import { type Body, declared, Space, Walls, type wire } from "douki";
import { Arena, Dash, Fighter, Hunt, opsIn, Role, Walk } from "./generated/game.js";

const turnsPerSecond = 30;
const [heroes, perWave] = [6, 4];
const [waveTurns, gateTurn] = [5 * turnsPerSecond, 15 * turnsPerSecond];
const [sight, dashReach] = [160, 200];

/** A reach is from the centre. */
const roles = {
  [Role.HERO]: { radius: 16, speed: 180, health: 300, reach: 60, damage: 25 },
  [Role.BASE]: { radius: 40, speed: 0, health: 1500, reach: 130, damage: 15 },
  [Role.MINION]: { radius: 10, speed: 120, health: 60, reach: 24, damage: 10 },
};

const polygon = (...xy: number[]) => xy.flatMap((x, i) => (i % 2 ? [] : [[x, xy[i + 1] ?? 0] as const]));

const arena = new Walls([
  { points: polygon(780, 150, 820, 150, 820, 340, 780, 340) },
  { points: polygon(790, 340, 810, 340, 810, 460, 790, 460), door: "gate" },
  { points: polygon(780, 460, 820, 460, 820, 650, 780, 650) },
  { points: polygon(400, 330, 520, 380, 470, 490, 380, 440) },
  { points: polygon(1200, 470, 1080, 420, 1130, 310, 1220, 360) },
]).within([0, 0, 1600, 800]);

/** Where the base of team 1 or 2 stands. */
const home = (team: number) => ({ x: 1400 * team - 1300, y: 400 });
const limited = (n: number) => Math.min(Math.max(n, -dashReach), dashReach);

export class Moba extends declared.Game<Arena> {
  /** It is as of the last step, for drawing. Each step loads it from the state, so it rolls back with the rest. */
  readonly space = new Space(arena, turnsPerSecond);

  /** Odd slots are team 1, and even ones team 2. */
  constructor() {
    super(Arena, {});
    for (let i = 0; i < heroes; i++) this.#enlist(Role.HERO, 1 + (i % 2));
    this.#enlist(Role.BASE, 1);
    this.#enlist(Role.BASE, 2);
    this.state.bodies = this.space.save();
  }

  step(turn: wire.Turn): void {
    const { state, space } = this;
    if (state.winner !== 0) return;
    space.load(state.bodies);
    for (const { slot, type, op } of opsIn(turn)) {
      const [hero, body] = [state.fighters[slot - 1], space.body(slot)];
      if (slot > heroes || !hero || !body) continue;
      if (type === "Walk") body.goTo(op);
      else if (type === "Hunt") body.chase(op.target, 30);
      else if (turn.turn >= hero.dashesAt) {
        body.dash({ x: limited(op.dx), y: limited(op.dy) }, 6);
        hero.dashesAt = turn.turn + 3 * turnsPerSecond;
      }
    }
    for (let i = 0; i < 2 * perWave && turn.turn % waveTurns === 1; i++)
      this.#enlist(Role.MINION, 1 + (i % 2));
    space.setDoor("gate", turn.turn >= gateTurn);
    for (const fighter of state.fighters) this.#fight(fighter, turn.turn);
    this.#bury();
    space.step();
    state.bodies = space.save();
  }

  #enlist(role: Role, team: number): void {
    const id = ++this.state.lastId;
    this.state.fighters.push(Fighter.create({ id, role, health: roles[role].health }));
    this.#place(id, role, team);
  }

  /** Puts a body on top of its base, which pushes it out. */
  #place(id: number, role: Role, team: number): void {
    const { radius, speed } = roles[role];
    this.space.add(id, { ...home(team), radius, speed, layer: team, fixed: role === Role.BASE });
  }

  #fight(fighter: Fighter, turn: number): void {
    const body = this.space.body(fighter.id) as Body;
    if (fighter.role === Role.MINION) {
      const foe = this.#foe(body, sight);
      if (foe) body.chase(foe.id, 8);
      else body.goTo(home(3 - body.layer), 100);
    }
    const near = this.#foe(body, roles[fighter.role].reach);
    const struck = this.state.fighters.find(({ id }) => id === near?.id);
    if (!struck || turn < fighter.strikesAt) return;
    struck.health -= roles[fighter.role].damage;
    fighter.strikesAt = turn + turnsPerSecond;
  }

  /** The oldest of the other team that is within a distance, and not behind a wall. */
  #foe({ x, y, layer }: Body, radius: number): Body | undefined {
    return this.space
      .overlap({ x, y, radius, ignores: 1 << layer })
      .find((other) => this.space.walls.clear({ x, y }, other));
  }

  #bury(): void {
    for (const fighter of this.state.fighters.filter(({ health }) => health <= 0)) {
      const team = (this.space.body(fighter.id) as Body).layer;
      if (fighter.role === Role.HERO) {
        fighter.health = roles[fighter.role].health;
        this.#place(fighter.id, fighter.role, team);
      } else if (fighter.role === Role.BASE) this.state.winner = 3 - team;
      else this.space.remove(fighter.id);
    }
    this.state.fighters = this.state.fighters.filter(({ health }) => health > 0);
  }
}

/** The nth op of a simple player. */
export function botOp(slot: number, n: number): Uint8Array {
  const phase = (n + slot) % 16;
  if (phase < 4) return Walk.op({ x: 800, y: 100 * slot });
  return phase < 8 ? Dash.op({ dx: 100 - (n % 200), dy: 90 }) : Hunt.op({ target: (slot % heroes) + 1 });
}
