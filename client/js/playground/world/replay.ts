import { type Recording, WorldPlayback, WorldView } from "douki";
import { Surface } from "../../drawing/surface.js";
import { WorldPainter } from "../../drawing/world.js";
import { sizeOf, type WorldRules } from "../net/label.js";
import { displayName } from "../net/users.js";
import { element, show } from "../page/dom.js";

/** How far the world may drift from the battle before it is wound. */
const slackTicks = 3;

/** The recorded world beside a battle's replay, seen from above. */
export class WorldReplay {
  readonly #playback: WorldPlayback;
  readonly #view: WorldView;
  readonly #painter: WorldPainter;

  constructor(recording: Recording, ownSlot: number) {
    const rules: WorldRules = JSON.parse(recording.label).world;
    const playback = new WorldPlayback(recording);
    const nameOf = (slot: number) =>
      slot === ownSlot ? "You" : displayName(playback.players.get(slot)?.username ?? "");
    const surface = new Surface(element("world", HTMLCanvasElement));
    this.#playback = playback;
    this.#view = new WorldView(playback);
    this.#painter = new WorldPainter(surface, sizeOf(rules), rules.cell_size, nameOf);
    show("world-help", "A replay, from above");
  }

  /** Keeps pace with the battle, whose turns are as long as the world's ticks. */
  draw(battle: { turn: number; speed: number; paused: boolean }, now: number): void {
    const playback = this.#playback;
    [playback.speed, playback.paused] = [battle.speed, battle.paused];
    const tick = Math.min(Math.max(battle.turn, playback.first), playback.last);
    if (Math.abs(playback.shownTick() - tick) > slackTicks) playback.seek(tick);
    this.#view.update(now);
    this.#painter.draw(
      { entities: this.#view.entities, newest: [], ownId: 0, hidden: false, walls: [] },
      now,
    );
  }
}
