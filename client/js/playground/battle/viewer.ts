import { Playback, type Recording } from "douki";
import { Surface } from "../../drawing/surface.js";
import { element, isOn, log, onClick, show } from "../page/dom.js";
import { WorldReplay } from "../world/replay.js";
import { Battle, fieldWidth } from "./battle.js";
import { drawBattle } from "./draw.js";
import { announce, readResult } from "./result.js";
import { checksum } from "./state.js";

const speed = 2;

/** Plays an ended match, with a pause button and a slider to wind it. */
export class ReplayViewer {
  readonly #playback: Playback<Battle>;
  /** The checksum of the last state, as the match ended with it. */
  readonly #result: string;
  readonly #ownSlot: number;
  readonly #surface: Surface;
  readonly #world?: WorldReplay;
  readonly #slider = element("replay-turn", HTMLInputElement);

  constructor(recording: Recording, ownSlot: number, signal: AbortSignal) {
    const playback = new Playback(
      recording,
      (start) => new Battle(start, fieldWidth(JSON.parse(recording.label))),
    );
    const canvas = element("battle", HTMLCanvasElement);
    playback.speed = speed;
    this.#playback = playback;
    this.#result = readResult(recording).sum;
    this.#ownSlot = ownSlot;
    this.#surface = new Surface(canvas);
    if (recording.frames?.length) this.#world = new WorldReplay(recording, ownSlot);
    else document.body.classList.add("no-world");
    this.#slider.max = String(playback.length);
    const wind = () => {
      playback.seek(this.#slider.valueAsNumber);
      playback.paused = true;
    };
    this.#slider.addEventListener("input", wind, { signal });
    onClick("replay-play", () => this.#togglePause(), signal);
    const announcement = announce(recording, ownSlot);
    show("result", announcement);
    show("battle-help", "A replay");
    if (announcement) log(announcement, "good");
    document.body.classList.add("replaying");
    signal.addEventListener("abort", () => document.body.classList.remove("replaying"));
    canvas.scrollIntoView({ block: "nearest" });
  }

  draw(now: number): void {
    const playback = this.#playback;
    playback.update(now);
    playback.paused ||= this.#atEnd();
    drawBattle(this.#surface, playback.game, isOn("interpolation") ? playback.fraction : 1, this.#ownSlot);
    this.#world?.draw(playback, now);
    if (!playback.seeking) this.#slider.value = String(playback.turn);
    this.#describe();
  }

  #togglePause(): void {
    if (this.#atEnd()) this.#playback.seek(0);
    this.#playback.paused = !this.#playback.paused;
  }

  #atEnd(): boolean {
    return this.#playback.turn === this.#playback.length && !this.#playback.seeking;
  }

  #describe(): void {
    const { game, turn, paused } = this.#playback;
    const sum = checksum(game.save());
    const verdict = `The replay ends on ${sum}, which is ${sum === this.#result ? "" : "not "}the result that the players agreed on with the referee.`;
    const playing = `A replay at ${speed}× speed. Of the battle, the server kept only the inputs, and this page plays them again.`;
    show("battle-note", this.#atEnd() ? verdict : playing);
    show("replay-play", paused ? "Play" : "Pause");
    show("turn", turn);
    show("checksum", `${sum} at ${turn}`);
  }
}
