import { type Content, h } from "../page/dom.js";
import { ago } from "../page/format.js";
import { matchLink, muted, panel, table, theirs } from "../page/parts.js";
import type { View } from "../page/view.js";
import { admin, type Clip } from "../server.js";

const pollMs = 5000;

/** The clips that rules have kept, of one match or of all. */
export class Clips {
  #clips: Clip[] = [];

  constructor(view: View, key?: string) {
    void view.poll(pollMs, async () => {
      this.#clips = (await admin("clips", { key })).clips ?? [];
    });
  }

  describe(isWanted = (_: Clip) => true): Content {
    const clips = this.#clips.filter(isWanted);
    const list = table(clips, ({ key, clip }) => ({ key: `${key} ${clip}` }), [
      {
        title: "Note",
        cell: ({ key, clip, slot, note }) =>
          h("a", { href: `#/replay/${key}/${clip}/${slot}` }, theirs(note || `Clip ${clip}`)),
      },
      { title: "Match", cell: ({ key }) => matchLink(key) },
      { title: "Kept", number: true, cell: ({ made_at }) => ago(made_at) },
    ]);
    return clips.length > 0 && panel("clips", "Clips", muted(clips.length), list);
  }
}
