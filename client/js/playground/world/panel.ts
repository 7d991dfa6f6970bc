import type { Event, smooth } from "douki";
import { Surface } from "../../drawing/surface.js";
import { WorldPainter } from "../../drawing/world.js";
import { sizeOf } from "../net/label.js";
import { element, isOn, log, show } from "../page/dom.js";
import { hasKeys, watchPointer } from "../page/input.js";
import type { Player } from "../player.js";
import { Sight } from "./sight.js";
import { distance, type Walker } from "./walker.js";

/** How near to an entity, in world units, a click counts as a shot at it. */
const aimHelp = 160;

const isSmooth = () => isOn("interpolation") && isOn("buffer");

/** The world on the page: it draws a walker's view, and takes their clicks. */
export class WorldPanel {
  readonly #walker: Walker;
  readonly #painter: WorldPainter;
  readonly sight: Sight;
  #drawn: readonly smooth.Entity[] = [];
  #aiming = false;
  #hidden = false;

  constructor(player: Player, walker: Walker, signal: AbortSignal) {
    const { rules } = walker;
    const surface = new Surface(element("world", HTMLCanvasElement));
    const nameOf = (slot: number) => (slot === player.slot ? "You" : (player.names().get(slot) ?? ""));
    this.#walker = walker;
    this.sight = new Sight(player.label.tick_rate);
    this.#painter = new WorldPainter(surface, sizeOf(rules), rules.cell_size, nameOf);
    watchPointer(surface, signal, (at, dragged) => this.#point(at, dragged));
    const [walk, shoot] = hasKeys() ? ["WASD, arrows or click", "click"] : ["Tap", "tap"];
    show("world-help", `${walk} to walk${rules.hits === "off" ? "" : `; ${shoot} a player to shoot`}`);
  }

  handle(event: Event, now: number): void {
    if (event.type === "world") this.sight.receive(event, now);
    if (this.#hidden !== this.#walker.hidden) {
      this.#hidden = this.#walker.hidden;
      log(this.#hidden ? "You are hidden: the others are sent nothing about you." : "You can be seen again.");
    }
    // The only event is the rules' word on this player's own shot.
    if (event.type === "event") {
      const { x, y, ticks } = JSON.parse(new TextDecoder().decode(event.data));
      this.#painter.rewound({ x, y }, now);
      log(`Hit. The server rewound your target by ${ticks} ticks, to where you saw them.`, "good");
    }
    if (event.type !== "verdict") return;
    this.#painter.shot(event.attacker, event.victim, event.accepted ? "hit" : event.reason, now);
  }

  draw(now: number): void {
    const { view, id, hidden } = this.#walker;
    const plain = this.sight.at(now, { interpolation: isOn("interpolation"), buffer: isOn("buffer") });
    // The painter needs to know where the server has the player, too.
    const others = isSmooth() ? view.entities : plain;
    this.#drawn = [...others.filter((e) => e.id !== id), ...plain.filter((e) => e.id === id)];
    this.#painter.draw(
      {
        entities: this.#drawn,
        predicted: isOn("prediction") ? view.own : undefined,
        newest: this.sight.newest(),
        ownId: id,
        hidden,
        walls: view.walls?.list ?? [],
      },
      now,
    );
  }

  #point(at: smooth.Point, dragged: boolean): void {
    const walker = this.#walker;
    if (!dragged) {
      const target = this.#drawn.find((entity) => entity.id !== walker.id && distance(entity, at) < aimHelp);
      this.#aiming = target !== undefined && walker.rules.hits !== "off";
      if (target && this.#aiming) walker.shoot(target, isSmooth() ? undefined : this.sight.shown());
    }
    if (!this.#aiming) walker.goal = at;
  }
}
