import type { Wall } from "douki";
import { type Content, h } from "../page/dom.js";
import { count, fromBase64, opaque, plural } from "../page/format.js";
import { button, dot, empty, muted, panel, table, theirs, tree } from "../page/parts.js";
import type { View } from "../page/view.js";
import { isMissing, type Label, type Picture, rpc } from "../server.js";
import { colourOfEntity, type Director, Stage } from "./stage.js";

const maxListed = 60;
const maxFittedCells = 64;

type Entity = Picture["entities"][number];

/** A world's picture, its entities and the fields of one, whether it is live or recorded. */
export class WorldPanel implements Director {
  viewer = 0;
  chosen = 0;
  names: ReadonlyMap<number, string> = new Map();
  readonly #view: View;
  readonly #stage: Stage;
  #picture?: Picture;
  #filter = "";

  constructor(view: View, { world }: Label) {
    this.#view = view;
    const { cell_size: cell = 1000, bounds } = world ?? {};
    this.#stage = new Stage(this, cell, view.signal);
    if (bounds && bounds[2] - bounds[0] <= maxFittedCells * cell) this.#stage.bounds = bounds;
    this.#stage.fit();
    if (!world?.map) return;
    view.load(async () => {
      try {
        this.#stage.walls =
          (await rpc<{ walls: Wall[] | null }>("douki_map", { name: world.map })).walls ?? [];
        this.#stage.fit();
      } catch (error) {
        if (!isMissing(error)) throw error; // A replay can outlast its map.
      }
    });
  }

  show(picture: Picture, glides = true): void {
    this.#picture = picture;
    this.#stage.show(picture, glides);
  }

  /** Their names, in the order in which a World numbers them. */
  doors(): string[] {
    return [...new Set(this.#stage.walls.flatMap(({ door }) => door || []))];
  }

  area(): number[] {
    return this.#stage.area().map((edge) => Math.max(-(2 ** 31), Math.min(2 ** 31 - 1, Math.round(edge))));
  }

  choose(id: number): void {
    this.chosen = id;
    const [, , , x, y] = this.#picture?.entities.find((entity) => entity[0] === id) ?? [];
    if (x !== undefined && y !== undefined) this.#stage.reveal(x, y);
    this.#stage.redraw();
    this.#view.refresh();
  }

  chooseNext(step: number): void {
    const listed = this.#listed();
    const from = listed.findIndex(([id]) => id === this.chosen);
    this.choose(listed.at(from < 0 ? Math.min(0, step) : (from + step) % listed.length)?.[0] ?? 0);
  }

  #nameOf(kind: number, slot: number): string {
    return slot ? this.names.get(slot) || `slot ${slot}` : (this.#picture?.kinds?.[kind] ?? `kind ${kind}`);
  }

  /** Those that the viewer sees and the filter lets through, players first. */
  #listed(): Entity[] {
    const { entities = [], sees } = this.#picture ?? {};
    const [seen, filter] = [sees && new Set(sees), this.#filter.trim().toLowerCase()];
    const fits = ([id, kind, slot]: Entity) =>
      String(id) === filter || this.#nameOf(kind, slot).toLowerCase().includes(filter);
    return entities
      .filter((entity) => (seen?.has(entity[0]) ?? true) && fits(entity))
      .sort((a, b) => Math.sign(b[2]) - Math.sign(a[2]) || a[0] - b[0]);
  }

  describe(title: string, below?: Content): Content {
    const stage = this.#stage;
    const { entities = [], total = 0, sees } = this.#picture ?? {};
    const tally =
      total > entities.length
        ? `${count(entities.length)} of ${count(total)} entities; zoom in for the rest`
        : `${plural(total, "entity", "entities")}${sees ? `, ${count(sees.length)} in view` : ""}`;
    const tools = [
      muted(tally),
      this.#viewers(),
      h(
        "div.buttons",
        {},
        button("−", () => stage.zoom(1 / 1.4), { "aria-label": "Zoom out" }),
        button("+", () => stage.zoom(1.4), { "aria-label": "Zoom in" }),
        button("Fit", () => stage.fit()),
      ),
    ];
    return panel(
      "world",
      title,
      tools,
      h("div.stage", {}, stage.canvas, h("aside", {}, this.#entities(), this.#fields())),
      below,
    );
  }

  #viewers(): Content {
    const onchange = ({ target }: { target: HTMLSelectElement }) => {
      this.viewer = Number(target.value);
      this.#view.refresh();
    };
    const slots = [...new Set([...this.names.keys(), this.viewer])].filter(Boolean).sort((a, b) => a - b);
    const options = slots.map((slot) => h("option", { key: slot, value: slot }, this.#nameOf(0, slot)));
    return h(
      "label.muted",
      {},
      "Seen by ",
      h(
        "select",
        { id: "viewer", value: this.viewer, onchange },
        h("option", { value: 0 }, "the server"),
        options,
      ),
    );
  }

  #entities(): Content {
    const oninput = ({ target }: { target: HTMLInputElement }) => {
      this.#filter = target.value;
      this.#view.update();
    };
    const listed = this.#listed();
    const name = (entity: Entity) => {
      const [id, kind, slot] = entity;
      const props = { type: "button", onclick: () => this.choose(id), "aria-pressed": id === this.chosen };
      return h("button.plain", props, dot(colourOfEntity(entity)), theirs(this.#nameOf(kind, slot)));
    };
    return h(
      "div",
      { id: "entities" },
      h("input", {
        type: "search",
        "aria-label": "Filter the entities",
        placeholder: "Filter by kind, name or id",
        oninput,
      }),
      table(listed.slice(0, maxListed), ([id]) => ({ key: id, class: id === this.chosen && "chosen" }), [
        {
          title: listed.length > maxListed ? `${maxListed} of ${count(listed.length)}` : "Entity",
          cell: name,
        },
        { title: "Id", number: true, cell: ([id]) => muted(id) },
        { title: "At", number: true, cell: ([, , , x, y]) => muted(`${x}, ${y}`) },
      ]),
    );
  }

  /** The chosen entity's, or else the match's. */
  #fields(): Content {
    const { chosen, match_fields } = this.#picture ?? {};
    const box = (...content: Content[]) => h("div.fields", { id: "fields", tabindex: 0 }, content);
    if (!this.chosen)
      return box(
        match_fields && [h("h3", {}, "The match"), tree(match_fields)],
        empty("Choose an entity to see its fields."),
      );
    if (chosen?.id !== this.chosen) return box(empty(`Entity ${this.chosen} is not in the picture.`));
    const { id, kind, slot, x, y, z, yaw, unseen, fields, state } = chosen;
    const place = [
      ` #${id} at ${x}, ${y}`,
      z !== undefined && `, ${z}`,
      yaw !== undefined && ` facing ${Math.round((yaw * 360) / 65536)}°`,
    ];
    const body = unseen
      ? empty("This player does not see it.")
      : fields
        ? tree(fields)
        : state
          ? tree({ state: opaque(fromBase64(state)) })
          : empty("It has no state.");
    return box(h("h3", {}, theirs(this.#nameOf(kind, slot)), muted(place)), body);
  }
}
