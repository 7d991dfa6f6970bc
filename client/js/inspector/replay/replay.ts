import type { JsonObject } from "@bufbuild/protobuf";
import { type ReplayPage, wire } from "douki";
import { decodeJson } from "../../src/wire/encoding.js";
import { gameOf } from "../overview.js";
import { type Content, h } from "../page/dom.js";
import { empty, matchLink, muted, theirs } from "../page/parts.js";
import type { View } from "../page/view.js";
import { type Label, messageOf, rpc } from "../server.js";
import { TurnsPanel } from "./turns.js";

export interface Source {
  readonly key: string;
  readonly clip?: number;
}

/** A running match's replay so far, or a clip. That of an ended match is on the match's own page. */
export function showReplay(view: View, source: Source): void {
  const replay = new Replay(view, source);
  const what = source.clip ? `clip ${source.clip}` : "replay so far";
  view.show(() => [
    h(
      "div.heading",
      {},
      h("h1", {}, replay.label && [gameOf(replay.label), " "], muted(what)),
      h("p.muted", {}, "Match ", matchLink(source.key)),
    ),
    replay.describe(),
  ]);
}

async function* pagesOf({ key, clip }: Source): AsyncGenerator<ReplayPage> {
  for (let cursor: unknown; cursor !== ""; ) {
    const reply = await rpc<JsonObject>("douki_replay", { key, clip, cursor, live: !clip, form: "frames" });
    const { turns } = decodeJson(wire.TurnsSchema, { turns: reply.turns ?? [] });
    yield { label: String(reply.label), start: decodeJson(wire.StartSchema, reply.start ?? {}), turns };
    cursor = reply.cursor ?? "";
  }
}

/** A match's turns and its recorded world, whichever it has. */
export class Replay {
  label?: Label;
  readonly names = new Map<number, string>();
  #turns?: TurnsPanel;
  #loading = true;
  #problem?: string;

  constructor(view: View, source: Source) {
    void this.#load(view, pagesOf(source));
  }

  /** One that breaks off is shown as far as it goes. */
  async #load(view: View, source: AsyncIterable<ReplayPage>): Promise<void> {
    const pages: ReplayPage[] = [];
    try {
      for await (const page of source) {
        if (view.signal.aborted) return;
        pages.push(page);
      }
      this.#loading = false;
    } catch (error) {
      this.#problem = messageOf(error);
    }
    const [first] = pages;
    if (first) {
      const turns = pages.flatMap((page) => page.turns);
      const label: Label = JSON.parse(first.label);
      this.label = label;
      for (const { slot, username } of [first.start.players, turns.flatMap(({ joined }) => joined)].flat())
        this.names.set(slot, username);
      if (turns.length > 0) this.#turns = new TurnsPanel(view, label, turns);
    }
    view.update();
  }

  describe(): Content {
    const panels = [this.#turns?.describe(this.names)].filter(Boolean);
    if (this.#problem)
      return [
        h(
          "p.alarm",
          {},
          panels.length ? "The replay breaks off: " : "There is no replay: ",
          theirs(this.#problem),
        ),
        panels,
      ];
    if (this.#loading) return empty("Loading the replay…");
    return panels.length
      ? panels
      : empty("It has no turns, and its world was not recorded. The setting world.record keeps a recording.");
  }
}
