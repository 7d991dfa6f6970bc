// Two fencers on a line. The players and the referee run this same code.
import { rng, type smooth, type wire } from "douki";

/** An op is one byte of these. */
export const button = { left: 1, right: 2, strike: 4 };

export type Weapon = "dagger" | "spear";
const weapons: Record<Weapon, { reach: number; recovery: number }> = {
  dagger: { reach: 20, recovery: 4 },
  spear: { reach: 40, recovery: 6 },
};

const pisteLength = 200;
const lastTurn = 60 * 30;

export interface Fencer {
  x: number;
  health: number;
  /** The turn from which they can strike again. */
  readyAt: number;
}

export class Duel implements smooth.Referee {
  fencers: [Fencer, Fencer] = [
    { x: 50, health: 100, readyAt: 0 },
    { x: 150, health: 100, readyAt: 0 },
  ];
  /** The winner's slot, 0 for a draw, or null while they fight. */
  winner: number | null = null;
  readonly #weapons: Weapon[];
  readonly #random: rng.Stream;

  constructor(start: wire.Start) {
    // A pick is a player's own bytes, so anything unknown must mean something.
    this.#weapons = start.players.map(({ pick }) =>
      new TextDecoder().decode(pick) === "spear" ? "spear" : "dagger",
    );
    this.#random = new rng.Stream(start.seed, 0);
  }

  step(turn: wire.Turn): void {
    if (this.winner !== null) return;
    const [first, second] = this.fencers;
    const gap = Math.abs(first.x - second.x);
    for (const { slot, ops } of turn.inputs) {
      // One op counts, however many a player sends.
      const held = ops[0]?.length === 1 ? (ops[0][0] ?? 0) : 0;
      const [own, other] = slot === 1 ? [first, second] : [second, first];
      const { reach, recovery } = weapons[this.#weapons[slot - 1] ?? "dagger"];
      if (held & button.left) own.x = Math.max(own.x - 2, 0);
      if (held & button.right) own.x = Math.min(own.x + 2, pisteLength);
      if (held & button.strike && turn.turn >= own.readyAt) {
        own.readyAt = turn.turn + recovery;
        if (gap <= reach) other.health -= this.#random.at(turn.turn, slot).between(5, 15);
      }
    }
    for (const slot of turn.quit) (slot === 1 ? first : second).health = 0;
    if (first.health > 0 && second.health > 0 && turn.turn < lastTurn) return;
    this.winner = first.health === second.health ? 0 : first.health > second.health ? 1 : 2;
  }

  save(): Uint8Array {
    return new TextEncoder().encode(JSON.stringify([this.fencers, this.winner]));
  }

  load(state: Uint8Array): void {
    [this.fencers, this.winner] = JSON.parse(new TextDecoder().decode(state));
  }

  result(): Uint8Array | undefined {
    return this.winner === null ? undefined : new TextEncoder().encode(String(this.winner));
  }
}
