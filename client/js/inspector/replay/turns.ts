import type { wire } from "douki";
import { type Content, h } from "../page/dom.js";
import { opaque, plural, toBase64 } from "../page/format.js";
import { button, empty, muted, panel, player, table, theirs } from "../page/parts.js";
import type { View } from "../page/view.js";
import { admin, type Label, maxDecodedCharacters } from "../server.js";
import { Timeline } from "./timeline.js";

const shownRows = 12;
const pollMs = 200;

interface Happening {
  readonly turn: number;
  readonly slot: number;
  /** An op, or else what became of the player. */
  readonly what: Uint8Array | string;
}

function happeningsOf({ turn, left, joined, draws, inputs, quit }: wire.Turn): Happening[] {
  return [
    ...left.map((slot) => ({ turn, slot, what: "left" })),
    ...quit.map((slot) => ({ turn, slot, what: "quit" })),
    ...joined.map(({ slot }) => ({ turn, slot, what: "joined" })),
    ...draws.map(({ slot, value, bound }) => ({ turn, slot, what: `drew ${value} of ${bound}` })),
    ...inputs.flatMap(({ slot, ops }) => ops.map((what) => ({ turn, slot, what }))),
  ];
}

/** A lockstep replay. Only the game can play its turns, so this shows what each player did. */
export class TurnsPanel {
  readonly #timeline: Timeline;
  readonly #happenings: Happening[];
  readonly #turns: number;
  /** Ops as the game declares them, by their base64. One that it does not declare is undefined. */
  readonly #words = new Map<string, Content>();

  constructor(view: View, label: Label, turns: readonly wire.Turn[]) {
    this.#turns = turns.length;
    this.#happenings = turns.flatMap(happeningsOf);
    this.#timeline = new Timeline(view, "turn", label.tick_rate, [1, turns.length], () => {});
    for (const { slot, turn } of this.#happenings) this.#timeline.mark(slot, turn);
    void view.poll(pollMs, () => this.#decode(label));
  }

  /** The index of the first happening that is not before a turn. */
  #find(turn: number): number {
    let [low, high] = [0, this.#happenings.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((this.#happenings[middle] as Happening).turn < turn) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  /** All of this turn's, and some before and after. */
  #shown(): Happening[] {
    const turn = Math.floor(this.#timeline.at);
    const from = Math.max(0, this.#find(turn) - 3);
    return this.#happenings.slice(from, Math.max(from + shownRows, this.#find(turn + 1)));
  }

  async #decode(label: Label): Promise<void> {
    const all = new Set(
      this.#shown().flatMap(({ what }) => (typeof what === "string" ? [] : toBase64(what))),
    );
    let room = maxDecodedCharacters;
    const ops = [...all].filter((op) => {
      if (!this.#words.has(op)) room -= op.length + 3;
      return !this.#words.has(op) && room >= 0;
    });
    if (ops.length === 0) return;
    const { decoded } = await admin("decode", { label, ops });
    for (const [i, op] of ops.entries()) {
      const known = decoded.ops?.[i];
      this.#words.set(
        op,
        known ? [h("b", {}, known.name), " ", theirs(JSON.stringify(known.fields))] : undefined,
      );
    }
  }

  describe(names: ReadonlyMap<number, string>): Content {
    const [timeline, turn] = [this.#timeline, Math.floor(this.#timeline.at)];
    const go = (index: number) => timeline.seek(this.#happenings[index]?.turn ?? turn);
    const tools = [
      muted(plural(this.#turns, "turn")),
      h(
        "div.buttons",
        {},
        button("Previous op", () => go(this.#find(turn) - 1)),
        button("Next op", () => go(this.#find(turn + 1))),
      ),
    ];
    const words = ({ what }: Happening) =>
      typeof what === "string"
        ? muted(what)
        : h("code", {}, this.#words.get(toBase64(what)) ?? theirs(opaque(what)));
    const list = table(this.#shown(), (row) => ({ class: row.turn === turn && "chosen" }), [
      { title: "Turn", number: true, cell: (row) => row.turn },
      { title: "Player", cell: ({ slot }) => player(slot, names.get(slot)) },
      { title: "Op", cell: words },
    ]);
    return panel(
      "turns",
      "Turns",
      tools,
      timeline.describe(names),
      this.#happenings.length ? list : empty("Nobody sent an op."),
    );
  }
}
