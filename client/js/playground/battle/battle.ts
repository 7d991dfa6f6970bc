// The lockstep game: each player's army follows a flag and fights seeded monsters. Only orders cross the
// network, so every number in the state is an integer or a fixed.Num, and all chance comes from rng.
import { fixed, rng, type smooth, type wire } from "douki";
import type { Label } from "../net/label.js";
import { readOrder } from "./orders.js";
import { type Army, type Body, bodyAt, decode, encode, type Monster, type State } from "./state.js";

const { int, ratio, vec } = fixed;

export const fieldHeight = 72;
export const monsterHealth = 320;
const unitsPerArmy = 50;
const maxMonsters = 14;
/** The battle ends here at the latest, which bounds its replay. */
const lastTurn = 9000;
/** How long an army waits for a player who has left. */
const turnsToReturn = 100;

const unitSpeed = ratio(3, 2);
const monsterSpeed = ratio(1, 2);
const weaponRange = int(7);
const biteRange = int(2);

/** Each unit's place around the flag: a sunflower, turning by the golden angle. */
const formation = Array.from({ length: unitsPerArmy }, (_, i) => {
  const radius = fixed.mul(fixed.sqrt(int(i + 1)), ratio(9, 10));
  return vec.rotate({ x: radius, y: fixed.zero }, ratio(i * 2400, 1000));
});

export class Battle implements smooth.Game {
  readonly width: number;
  state: State = { turn: 0, over: false, armies: [], monsters: [] };
  // One stream for each purpose, so that a draw more in one never shifts another.
  readonly #camps: rng.Stream;
  readonly #spawns: rng.Stream;
  readonly #combat: rng.Stream;

  constructor(start: wire.Start, width: number) {
    this.width = width;
    this.#camps = new rng.Stream(start.seed, 1);
    this.#spawns = new rng.Stream(start.seed, 2);
    this.#combat = new rng.Stream(start.seed, 3);
    for (const player of start.players) this.#enlist(player);
  }

  step(turn: wire.Turn): void {
    const { state } = this;
    if (state.over) return;
    state.turn = turn.turn;
    state.over = turn.turn >= lastTurn;
    for (const army of state.armies) if (turn.left.includes(army.slot)) army.leftAt = turn.turn;
    for (const player of turn.joined) this.#enlist(player);
    state.armies = state.armies.filter(({ leftAt }) => leftAt === 0 || turn.turn - leftAt < turnsToReturn);
    for (const { slot, ops } of turn.inputs) for (const op of ops) this.#obey(slot, op);

    const dice = this.#spawns.at(turn.turn, 0);
    if (state.monsters.length < maxMonsters && dice.chance(1, 3)) this.spawn(dice);
    for (const army of state.armies) this.#march(army);
    for (const [i, monster] of state.monsters.entries()) this.#hunt(monster, this.#combat.at(turn.turn, i));
    state.monsters = state.monsters.filter(({ health }) => health > 0);
  }

  save(): Uint8Array {
    return encode(this.state);
  }

  load(saved: Uint8Array): void {
    this.state = decode(saved);
  }

  /** Adds a monster wherever the dice say. */
  spawn(dice: rng.Stream): void {
    this.state.monsters.push({ ...bodyAt(this.#anywhere(dice)), health: monsterHealth });
  }

  #anywhere(dice: rng.Stream): fixed.Vec {
    return { x: int(dice.between(4, this.width - 4)), y: int(dice.between(4, fieldHeight - 4)) };
  }

  #armyOf(slot: number): Army | undefined {
    return this.state.armies.find((army) => army.slot === slot);
  }

  #enlist({ slot, username }: wire.Player): void {
    const waiting = this.#armyOf(slot);
    if (waiting) {
      waiting.leftAt = 0;
      return;
    }
    const flag = this.#anywhere(this.#camps.at(0, slot));
    const units = formation.map(() => bodyAt(flag));
    this.state.armies.push({ slot, username, leftAt: 0, score: 0, flag, units });
  }

  #obey(slot: number, op: Uint8Array): void {
    const order = readOrder(op);
    const army = this.#armyOf(slot);
    if (order === "finish") this.state.over = true;
    else if (order && army) {
      army.flag = { x: int(Math.min(order.x, this.width)), y: int(Math.min(order.y, fieldHeight)) };
    }
  }

  #march(army: Army): void {
    for (const [i, unit] of army.units.entries()) {
      // Some units are quicker than others, which stretches an army on the move.
      const speed = fixed.sub(unitSpeed, ratio(i % 7, 10));
      walk(unit, vec.add(army.flag, formation[i] ?? vec.zero), speed);
      unit.target = this.state.monsters.find((m) => m.health > 0 && vec.within(unit.at, m.at, weaponRange));
      if (unit.target && --unit.target.health === 0) army.score++;
    }
  }

  /** A monster makes for the nearest flag, and throws aside the units in its way. */
  #hunt(monster: Monster, dice: rng.Stream): void {
    const far = (army: Army) => vec.distance(monster.at, army.flag);
    const [prey] = [...this.state.armies].sort((a, b) => far(a) - far(b) || a.slot - b.slot);
    if (!prey) return;
    walk(monster, prey.flag, monsterSpeed);
    for (const unit of prey.units) {
      if (!vec.within(monster.at, unit.at, biteRange)) continue;
      unit.at = vec.add(unit.at, vec.rotate({ x: int(6), y: fixed.zero }, ratio(dice.below(628), 100)));
    }
  }
}

/** It comes from the label, since every player's battle must have the same. */
export function fieldWidth({ world }: Label): number {
  return world ? fieldHeight : (fieldHeight * 11) / 6;
}

function walk(body: Body, goal: fixed.Vec, speed: fixed.Num): void {
  body.was = body.at;
  body.at = vec.toward(body.at, goal, speed);
}
