import type { smooth } from "douki";
import { Surface } from "../../drawing/surface.js";
import { element, isOn, show } from "../page/dom.js";
import { watchPointer } from "../page/input.js";
import type { Commander } from "./commander.js";
import { drawBattle, toPoint } from "./draw.js";
import { rally } from "./orders.js";

const orderEveryMs = 80;
/** How far ahead of its first unit the keys hold an army's flag. */
const keyReach = 8;

/** The lockstep game on the page: it draws a commander's battle, and takes their orders. */
export class BattlePanel {
  readonly #commander: Commander;
  readonly #surface = new Surface(element("battle", HTMLCanvasElement));
  #wish?: smooth.Point;
  #orderedAt = 0;

  constructor(commander: Commander, signal: AbortSignal) {
    this.#commander = commander;
    watchPointer(this.#surface, signal, (at) => {
      this.#wish = at;
    });
  }

  /** Leads the army in a direction, as the keys do when there is no world to walk in. */
  lead({ x, y }: smooth.Point): void {
    const leader = this.#commander.army?.units[0];
    if (!leader || (x === 0 && y === 0)) return;
    const from = toPoint(leader.at);
    this.#wish = { x: from.x + keyReach * x, y: from.y + keyReach * y };
  }

  update(now: number): void {
    if (!this.#wish || now - this.#orderedAt < orderEveryMs) return;
    this.#commander.order(rally(this.#wish));
    this.#wish = undefined;
    this.#orderedAt = now;
  }

  draw(): void {
    const { battle, runner, slot } = this.#commander;
    if (!battle) return;
    drawBattle(this.#surface, battle, isOn("interpolation") ? runner.fraction : 1, slot);
    const { armies, monsters, over } = battle.state;
    const units = armies.reduce((sum, army) => sum + army.units.length, 0);
    const playing = `Only orders cross the network. Each client works out all ${units} units and ${monsters.length} seeded monsters for itself.`;
    show("battle-note", over ? "Waiting for the referee's result…" : playing);
  }
}
