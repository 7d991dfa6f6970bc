import { declared, fixed, type wire } from "douki";
import { Battle, March, opsIn, Recruit, Stance, Unit } from "./generated/game.js";

/** The Game of skirmish.go. */
export class Skirmish extends declared.Game<Battle> {
  constructor(start: wire.Start) {
    super(Battle, { dice: { seed: start.seed } });
  }

  step(turn: wire.Turn): void {
    const { state } = this;
    const { units, fame, dice } = state;
    for (const { slot, type, op } of opsIn(turn)) {
      if (type === "Recruit") {
        units.push(Unit.create({ id: ++state.recruits, owner: slot, speed: fixed.half, health: 100 }));
        fame.set(op.banner, (fame.get(op.banner) ?? 0n) + (1n << 53n));
      } else for (const unit of units) if (unit.owner === slot) unit.goal = op.to;
    }
    for (const unit of units) {
      unit.at = fixed.vec.toward(unit.at, unit.goal, unit.speed);
      unit.health -= dice.below(3);
      unit.stance = fixed.vec.within(unit.at, unit.goal, fixed.zero) ? Stance.RESTING : Stance.MARCHING;
    }
    state.units = units.filter((unit) => unit.health > 0);
    for (const [banner, value] of fame) fame.set(banner, value + BigInt(dice.below(1000)));
  }

  corrupt(): void {
    this.state.recruits++;
  }
}

/** A bot's nth op. */
export function order(n: number): Uint8Array {
  if (n % 2 === 0) return Recruit.op({ banner: ["😀", "～", "a"][n % 3] });
  return March.op({ to: { x: fixed.int(n % 7), y: fixed.int(-(n % 5)) } });
}
