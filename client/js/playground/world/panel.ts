import type { Event, smooth } from "douki";
import { Surface } from "../../drawing/surface.js";
import { WorldPainter } from "../../drawing/world.js";
import { sizeOf } from "../net/label.js";
import { element, isOn, log, show } from "../page/dom.js";
import { watchPointer } from "../page/input.js";
import type { Player } from "../player.js";
import { distance } from "./avatar.js";
import type { Walker } from "./walker.js";

/** How near to an entity, in world units, a click counts as a shot at it. */
const aimHelp = 160;

/** The world on the page: it draws a walker's view, and takes their clicks. */
export class WorldPanel {
  readonly #walker: Walker;
  readonly #painter: WorldPainter;
  #drawn: smooth.Entity[] = [];
  #aiming = false;

  constructor(player: Player, walker: Walker, signal: AbortSignal) {
    const { rules } = walker;
    const surface = new Surface(element("world", HTMLCanvasElement));
    const nameOf = (slot: number) => (slot === player.slot ? "You" : (player.names().get(slot) ?? ""));
    this.#walker = walker;
    this.#painter = new WorldPainter(surface, sizeOf(rules), rules.cell_size, nameOf);
    watchPointer(surface, signal, (at, dragged) => this.#point(at, dragged));
    show(
      "world-help",
      `WASD, arrows or click to walk${rules.hits === "off" ? "" : "; click a player to shoot"}`,
    );
  }

  handle(event: Event, now: number): void {
    if (event.type === "reply")
      log(
        this.#walker.hidden
          ? "You are hidden: the others are sent nothing about you."
          : "You can be seen again.",
      );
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
    const { sight, avatar, id, hidden, walls } = this.#walker;
    const predicted = isOn("prediction") ? avatar.at(now) : undefined;
    this.#drawn = sight.at(now, { interpolation: isOn("interpolation"), buffer: isOn("buffer") });
    this.#painter.draw(
      {
        entities: this.#drawn,
        predicted,
        newest: sight.newest(),
        ownId: id,
        hidden,
        walls: walls?.list ?? [],
      },
      now,
    );
  }

  #point(at: smooth.Point, dragged: boolean): void {
    const walker = this.#walker;
    if (!dragged) {
      const target = this.#drawn.find((entity) => entity.id !== walker.id && distance(entity, at) < aimHelp);
      this.#aiming = target !== undefined && walker.rules.hits !== "off";
      if (target && this.#aiming) walker.shoot(target, performance.now());
    }
    if (!this.#aiming) walker.goal = at;
  }
}
