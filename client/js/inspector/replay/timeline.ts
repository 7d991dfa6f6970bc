import { colourOf } from "../../drawing/surface.js";
import { type Content, h } from "../page/dom.js";
import { clock, count } from "../page/format.js";
import { button, player } from "../page/parts.js";
import type { View } from "../page/view.js";

const bins = 240;
const maxLanes = 12;
const speeds = [0.25, 0.5, 1, 2, 4, 16];
/** The page's text follows the playhead less often than its picture. */
const textMs = 100;

/** A playhead over a run of turns or ticks, with a lane of marks for each player. */
export class Timeline {
  at: number;
  readonly #view: View;
  readonly #unit: string;
  readonly #rate: number;
  readonly #first: number;
  readonly #last: number;
  readonly #lanes = new Map<number, Set<number>>();
  readonly #moved: () => void;
  #speed = 1;
  #playing = false;
  #frame = 0;

  constructor(view: View, unit: string, rate: number, [first, last]: [number, number], moved: () => void) {
    this.#view = view;
    this.#unit = unit;
    this.#rate = rate;
    this.#first = this.at = first;
    this.#last = last;
    this.#moved = moved;
  }

  /** Notes that a player did something, or was there. */
  mark(slot: number, at: number): void {
    const lane = this.#lanes.get(slot) ?? new Set();
    this.#lanes.set(slot, lane.add(Math.min(bins - 1, Math.floor(this.#share(at) * bins))));
  }

  seek(to: number): void {
    this.#place(to);
    this.#view.update();
  }

  #place(to: number): void {
    this.at = Math.max(this.#first, Math.min(this.#last, to));
    this.#moved();
  }

  #share(at: number): number {
    return (at - this.#first) / Math.max(1, this.#last - this.#first);
  }

  #toggle(): void {
    cancelAnimationFrame(this.#frame);
    this.#playing = !this.#playing;
    this.seek(this.#playing && this.at === this.#last ? this.#first : this.at);
    let [before, textAt] = [performance.now(), 0];
    const advance = () => {
      if (!this.#playing || this.#view.signal.aborted) return;
      const now = performance.now();
      // A tab that was hidden goes on from where it was.
      this.#place(this.at + (Math.min(now - before, 250) / 1000) * this.#rate * this.#speed);
      this.#playing = this.at < this.#last;
      if (now >= textAt || !this.#playing) {
        textAt = now + textMs;
        this.#view.update();
      }
      before = now;
      this.#frame = requestAnimationFrame(advance);
    };
    advance();
  }

  describe(names: ReadonlyMap<number, string>): Content {
    const [unit, at] = [this.#unit, Math.floor(this.at)];
    const time = (to: number) => clock((to - this.#first) / this.#rate);
    const slider = h("input", {
      type: "range",
      min: this.#first,
      max: this.#last,
      value: at,
      "aria-label": `The ${unit} that is shown`,
      oninput: ({ target }: { target: HTMLInputElement }) => this.seek(target.valueAsNumber),
      onkeydown: (event: KeyboardEvent) => {
        if (event.key !== " ") return;
        event.preventDefault();
        this.#toggle();
      },
    });
    const onchange = ({ target }: { target: HTMLSelectElement }) => {
      this.#speed = Number(target.value);
    };
    const speed = h(
      "select",
      { "aria-label": "Speed", value: this.#speed, onchange },
      speeds.map((value) => h("option", { value }, `${value}×`)),
    );
    const lanes = [...this.#lanes].sort(([a], [b]) => a - b).slice(0, maxLanes);
    return h(
      "div.timeline",
      {},
      h(
        "div.buttons",
        {},
        button(this.#playing ? "Pause" : "Play", () => this.#toggle(), { key: "play", class: "play" }),
        speed,
      ),
      slider,
      h("output", {}, `${time(at)} of ${time(this.#last)} · ${unit} ${count(at)}`),
      lanes.map(([slot, marks]) => [
        h("span.who", {}, player(slot, names.get(slot))),
        this.#lane(slot, marks),
      ]),
    );
  }

  #lane(slot: number, marks: Set<number>): Content {
    const x = this.#share(this.at) * bins;
    const onclick = ({ currentTarget, clientX }: { currentTarget: Element; clientX: number }) => {
      const { left, width } = currentTarget.getBoundingClientRect();
      this.seek(Math.round(this.#first + ((clientX - left) / width) * (this.#last - this.#first)));
    };
    return h(
      "svg.lane",
      { viewBox: `0 0 ${bins} 10`, preserveAspectRatio: "none", "aria-hidden": true, onclick },
      h("path", {
        d: [...marks].map((bin) => `M${bin} 2h1v6h-1z`).join(""),
        fill: colourOf(slot),
      }),
      h("line", { x1: x, x2: x, y1: 0, y2: 10 }),
    );
  }
}
