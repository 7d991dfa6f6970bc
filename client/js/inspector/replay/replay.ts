import type { JsonObject } from "@bufbuild/protobuf";
import { ReplayError, type ReplayPage, readRecording } from "douki";
import { parsePage } from "../../src/client/replay.js";
import { gameOf } from "../overview.js";
import { type Content, h } from "../page/dom.js";
import { empty, matchLink, muted, theirs } from "../page/parts.js";
import type { View } from "../page/view.js";
import { type Label, messageOf, rpc } from "../server.js";
import { RecordingPanel } from "./recording.js";
import { TurnsPanel } from "./turns.js";

function heading(replay: Replay | undefined, what: Content, beside: Content): Content {
  return h("div.heading", {}, h("h1", {}, replay?.label && [gameOf(replay.label), " "], muted(what)), beside);
}

/** A running match's replay so far, or a clip as its player saw it. That of an ended match is on the match's own page. */
export function showReplay(view: View, key: string, clip: number, slot: number): void {
  const replay = new Replay(view, storedPages(key, clip), slot);
  view.show(() => [
    heading(replay, clip ? `clip ${clip}` : "replay so far", h("p.muted", {}, "Match ", matchLink(key))),
    replay.describe(),
  ]);
}

/** A file that `douki replay get` or a client has saved. It stays in the browser, but for the states and ops that are put into words. */
export function showFile(view: View): void {
  let replay: Replay | undefined;
  const onchange = ({ target }: { target: HTMLInputElement }) => {
    const [file] = target.files ?? [];
    if (file) replay = new Replay(view, filePages(file));
    view.update();
  };
  // One file for each visit, since a replay's panels last as long as their view.
  const picker = h(
    "p.empty",
    {},
    h("input", { type: "file", accept: ".douki", "aria-label": "A replay file", onchange }),
  );
  view.show(() => [heading(replay, "replay file", undefined), replay ? replay.describe() : picker]);
}

export async function* storedPages(key: string, clip = 0): AsyncGenerator<ReplayPage> {
  for (let cursor: unknown; cursor !== ""; ) {
    const reply = await rpc<JsonObject>("douki_replay", { key, clip, cursor, live: !clip, form: "frames" });
    yield parsePage(reply);
    cursor = reply.cursor ?? "";
  }
}

async function* filePages(file: File): AsyncGenerator<ReplayPage> {
  try {
    yield readRecording(new Uint8Array(await file.arrayBuffer()));
  } catch (error) {
    if (error instanceof ReplayError && error.partial) yield error.partial;
    throw error;
  }
}

/** A match's turns and its recorded world, whichever it has. One that breaks off is shown as far as it goes. */
export class Replay {
  label?: Label;
  readonly names = new Map<number, string>();
  #turns?: TurnsPanel;
  #recording?: RecordingPanel;
  #loading = true;
  #problem?: string;

  constructor(view: View, source: AsyncIterable<ReplayPage>, viewer = 0) {
    const pages: ReplayPage[] = [];
    const note = (error: unknown) => {
      this.#problem ??= messageOf(error);
    };
    const gather = async () => {
      for await (const page of source) {
        if (view.signal.aborted) break;
        pages.push(page);
      }
    };
    void gather()
      .catch(note)
      .then(() => this.#open(view, pages, viewer))
      .catch(note)
      .then(() => {
        this.#loading = false;
        view.update();
      });
  }

  #open(view: View, pages: ReplayPage[], viewer: number): void {
    const [first] = pages;
    if (!first) return;
    const [turns, frames] = [pages.flatMap((page) => page.turns), pages.flatMap((page) => page.frames ?? [])];
    const label: Label = JSON.parse(first.label);
    this.label = label;
    for (const { slot, username } of [first.start.players, turns.flatMap(({ joined }) => joined)].flat())
      this.names.set(slot, username);
    if (turns.length > 0) this.#turns = new TurnsPanel(view, label, turns);
    if (frames.length > 0) this.#recording = new RecordingPanel(view, label, frames, viewer);
  }

  describe(): Content {
    if (this.#loading) return empty("Loading the replay…");
    const panels = [this.#recording?.describe(), this.#turns?.describe(this.names)].filter(Boolean);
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
    return panels.length
      ? panels
      : empty("It has no turns, and its world was not recorded. The setting world.record keeps a recording.");
  }
}
