import { fixed, type smooth } from "douki";
import { colourOf, ink, type Surface } from "../../drawing/surface.js";
import { displayName } from "../net/users.js";
import { showChips } from "../page/dom.js";
import { type Battle, fieldHeight, monsterHealth } from "./battle.js";
import type { Army, Body } from "./state.js";

/** Draws the battle a fraction of the way through its last turn, and lists the scores. Floats are fine here: nothing flows back. */
export function drawBattle(surface: Surface, battle: Battle, fraction: number, ownSlot: number): void {
  const { armies, monsters, over } = battle.state;
  const place = ({ was, at }: Body) => between(was, at, over ? 1 : fraction);
  surface.begin({ x: battle.width, y: fieldHeight }, fieldHeight / 6);
  for (const { slot, leftAt, units } of armies) {
    for (const unit of units) {
      if (unit.target) surface.line(place(unit), place(unit.target), colourOf(slot), 0.22);
      surface.dot(place(unit), 2.4, colourOf(slot), leftAt === 0 ? 1 : 0.2);
    }
  }
  for (const monster of monsters) {
    surface.dot(place(monster), 7, ink.danger);
    surface.dot(place(monster), 2.5, ink.floor);
    surface.ring(place(monster), 11, ink.danger, 0.8, monster.health / monsterHealth);
  }
  const present = armies.filter(({ leftAt }) => leftAt === 0);
  const nameOf = ({ slot, username }: Army) => (slot === ownSlot ? "You" : displayName(username));
  for (const { slot, flag } of present) surface.flag(toPoint(flag), colourOf(slot));
  // A name that would cover another is left out. The flag's colour is in the scores too.
  const named: smooth.Point[] = [];
  const pixels = surface.canvas.clientWidth / battle.width;
  for (const army of [...present].sort((a, b) => Number(b.slot === ownSlot) - Number(a.slot === ownSlot))) {
    const at = toPoint(army.flag);
    if (named.some(({ x, y }) => Math.abs(x - at.x) * pixels < 50 && Math.abs(y - at.y) * pixels < 13))
      continue;
    named.push(at);
    surface.label(nameOf(army), at, 25, colourOf(army.slot));
  }
  const ranked = [...armies].sort((a, b) => b.score - a.score || a.slot - b.slot);
  showChips(
    "scores",
    ranked.map((army) => ({ text: `${nameOf(army)} · ${army.score}`, colour: colourOf(army.slot) })),
  );
}

export function toPoint({ x, y }: fixed.Vec): smooth.Point {
  return { x: fixed.float(x), y: fixed.float(y) };
}

function between(was: fixed.Vec, at: fixed.Vec, fraction: number): smooth.Point {
  const [from, to] = [toPoint(was), toPoint(at)];
  return { x: from.x + (to.x - from.x) * fraction, y: from.y + (to.y - from.y) * fraction };
}
