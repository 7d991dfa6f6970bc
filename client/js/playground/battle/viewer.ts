import { element, isOn, onClick, reveal, show } from "../page/dom.js";
import { Surface } from "../page/surface.js";
import { drawBattle } from "./draw.js";
import type { Recording } from "./recording.js";
import { checksum } from "./state.js";

const speed = 2;

/** Plays an ended match, with a pause button and a slider to wind it. */
export class ReplayViewer {
  readonly #recording: Recording;
  readonly #ownSlot: number;
  readonly #surface = new Surface(element("battle", HTMLCanvasElement));
  readonly #slider = element("replay-turn", HTMLInputElement);
  /** The turn on screen, with its fraction. */
  #turn = 0;
  #playing = true;
  #drawnAt?: number;

  constructor(recording: Recording, ownSlot: number, signal: AbortSignal) {
    this.#ownSlot = ownSlot;
    this.#recording = recording;
    this.#slider.max = String(recording.tape.length);
    this.#slider.addEventListener("input", () => this.#goTo(this.#slider.valueAsNumber, false), { signal });
    onClick("replay-play", () => this.#goTo(this.#atEnd() ? 0 : this.#turn, !this.#playing), signal);
    reveal("replay", true);
    signal.addEventListener("abort", () => reveal("replay", false));
  }

  draw(now: number): void {
    const { tape, tickRate } = this.#recording;
    const elapsed = now - (this.#drawnAt ?? now);
    this.#drawnAt = now;
    if (this.#playing) this.#goTo(this.#turn + (speed * tickRate * elapsed) / 1000, true);

    const target = Math.ceil(this.#turn);
    tape.seek(target);
    drawBattle(
      this.#surface,
      tape.battle,
      isOn("interpolation") ? this.#turn - target + 1 : 1,
      this.#ownSlot,
    );
    this.#slider.value = String(target);
    this.#describe();
  }

  #goTo(turn: number, playing: boolean): void {
    this.#turn = Math.min(turn, this.#recording.tape.length);
    this.#playing = playing && !this.#atEnd();
  }

  #atEnd(): boolean {
    return this.#turn === this.#recording.tape.length;
  }

  #describe(): void {
    const { tape, result } = this.#recording;
    const sum = checksum(tape.battle.save());
    const verdict = `The replay ends on ${sum}, which is ${sum === result ? "" : "not "}the result that the players agreed on.`;
    const playing = `A replay at ${speed}× speed. The server kept only the inputs, and this page plays them again.`;
    show("battle-note", tape.position === tape.length ? verdict : playing);
    show("replay-play", this.#playing ? "Pause" : "Play");
    show("turn", tape.position);
    show("checksum", `${sum} at ${tape.position}`);
  }
}
