// Two fencers on a line. The players and the referee run this same code.
import { declared, type smooth, type wire } from "douki";
import { Bout, opsIn } from "./generated/game.js";

const dagger = { reach: 20, recovery: 4 };
const spear = { reach: 40, recovery: 6 };
const pisteLength = 200;
const lastTurn = 60 * 30;

export class Duel extends declared.Game<Bout> implements smooth.Referee {
  constructor({ seed, players }: wire.Start) {
    // A pick is a player's own bytes, so anything unknown must mean something.
    const [first, second] = players.map(({ pick }) => new TextDecoder().decode(pick) === "spear");
    super(Bout, {
      first: { x: 50, health: 100, spear: first },
      second: { x: 150, health: 100, spear: second },
      dice: { seed },
    });
  }

  step(turn: wire.Turn): void {
    const { first, second, dice, winner } = this.state;
    if (winner !== undefined) return;
    const gap = Math.abs(first.x - second.x);
    // One op counts, however many a player sends.
    for (const [slot, held] of new Map(opsIn(turn).map(({ slot, op }) => [slot, op]))) {
      const [own, other] = slot === 1 ? [first, second] : [second, first];
      const { reach, recovery } = own.spear ? spear : dagger;
      if (held.left) own.x = Math.max(own.x - 2, 0);
      if (held.right) own.x = Math.min(own.x + 2, pisteLength);
      if (held.strike && turn.turn >= own.readyAt) {
        own.readyAt = turn.turn + recovery;
        if (gap <= reach) other.health -= dice.between(5, 15);
      }
    }
    for (const slot of turn.quit) (slot === 1 ? first : second).health = 0;
    if (first.health > 0 && second.health > 0 && turn.turn < lastTurn) return;
    this.state.winner = first.health === second.health ? 0 : first.health > second.health ? 1 : 2;
  }

  result(): Uint8Array | undefined {
    return resultOf(this.state);
  }

  places(): number[] {
    const { winner } = this.state;
    return [winner === 2 ? 2 : 1, winner === 1 ? 2 : 1];
  }
}

export function resultOf({ winner }: Bout): Uint8Array | undefined {
  return winner === undefined ? undefined : new TextEncoder().encode(String(winner));
}
