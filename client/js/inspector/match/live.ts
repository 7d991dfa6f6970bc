import type { Content } from "../page/dom.js";
import type { View } from "../page/view.js";
import { admin, isMissing, type Label, type Match } from "../server.js";
import { WorldPanel } from "../world/panel.js";

const pollMs = 200;

/** A running world, from pictures that are asked for a few times a second. */
export class LiveWorld {
  readonly #panel: WorldPanel;
  readonly #match: () => Match | undefined;

  constructor(view: View, key: string, label: Label, match: () => Match | undefined) {
    const panel = new WorldPanel(view, label);
    this.#panel = panel;
    this.#match = match;
    // A world that has more entities than a picture holds is asked for by the part that is on screen.
    let isCrowded = false;
    void view.poll(pollMs, async () => {
      if (!match()) return;
      const look = { viewer: panel.viewer, entity: panel.chosen, area: isCrowded ? panel.area() : undefined };
      try {
        const { picture } = await admin("picture", { key, ...look });
        isCrowded ||= picture.total > picture.entities.length;
        if (look.viewer === panel.viewer) panel.show(picture);
      } catch (error) {
        if (!isMissing(error)) throw error;
      }
    });
  }

  describe(): Content {
    this.#panel.names = new Map(this.#match()?.seats?.map(({ slot, username }) => [slot, username]));
    return this.#panel.describe("World");
  }
}
