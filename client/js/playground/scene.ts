import type { Event } from "douki";
import { finish } from "./battle/orders.js";
import { BattlePanel } from "./battle/panel.js";
import { Meter } from "./net/meter.js";
import { element, log, onClick, show } from "./page/dom.js";
import { hasKeys, watchKeys } from "./page/input.js";
import { Narrator, showFigures } from "./page/report.js";
import type { Player } from "./player.js";
import { WorldPanel } from "./world/panel.js";

/** Ties the person's Player to the page's controls and canvases, until the signal. */
export class Scene {
  readonly player: Player;
  readonly #meter: Meter;
  readonly #narrator = new Narrator();
  readonly #keys: ReturnType<typeof watchKeys>;
  readonly #world?: WorldPanel;
  readonly #battle?: BattlePanel;

  constructor(player: Player, signal: AbortSignal) {
    const { match, walker, commander } = player;
    this.player = player;
    this.#meter = new Meter(match);
    this.#keys = watchKeys(signal);
    this.#world = walker && new WorldPanel(player, walker, signal);
    this.#battle = commander && new BattlePanel(commander, signal);
    const click = walker ? "Click" : "WASD, arrows or click";
    show("battle-help", hasKeys() ? `${click} to move your flag` : "Tap to lead");

    onClick("drop", () => match.drop(), signal);
    onClick("desync", () => commander?.forceDesync(), signal);
    onClick("cheat", () => this.#cheat(), signal);
    onClick("hide", () => walker?.toggleHiding(), signal);
    element("hide", HTMLButtonElement).hidden = !walker?.rules.map;
    onClick("finish", () => commander?.order(finish()), signal);
    const actions = element("actions", HTMLFieldSetElement);
    actions.disabled = false;
    signal.addEventListener("abort", () => actions.toggleAttribute("disabled", true));
  }

  update(now: number): Event[] {
    if (!this.#world) this.#battle?.lead(this.#keys());
    this.#battle?.update(now);
    this.#meter.update(now);
    const events = this.player.update(now, this.#keys());
    for (const event of events) {
      this.#meter.handle(event, now);
      this.#world?.handle(event, now);
      this.#narrator.tell(event, this.player);
    }
    return events;
  }

  #cheat(): void {
    this.player.commander?.cheat();
    log("You gave yourself 1,000 points, and told the server that you won.");
  }

  draw(now: number): void {
    this.#world?.draw(now);
    this.#battle?.draw();
    showFigures(
      this.#meter.live
        ? { player: this.player, meter: this.#meter, sight: this.#world?.sight, now }
        : undefined,
    );
  }
}
