// The pieces that every view is made of.
import { colourOf } from "../../drawing/surface.js";
import { type Content, h, type Tag } from "./dom.js";

export type Tone = "good" | "warn" | "bad" | "plain";

export interface Column<Row> {
  readonly title: Content;
  readonly cell: (row: Row) => Content;
  readonly number?: boolean;
}

export function panel(id: string, title: Content, tools: Content, ...body: Content[]): Tag {
  return h("section.panel", { id }, h("div.bar", {}, h("h2", {}, title), tools), body);
}

export function table<Row>(
  rows: readonly Row[],
  props: (row: Row) => Tag["props"],
  columns: Column<Row>[],
): Tag {
  const align = ({ number }: Column<Row>) => ({ class: number && "number" });
  const head = h(
    "tr",
    {},
    columns.map((column) => h("th", { scope: "col", ...align(column) }, column.title)),
  );
  const body = rows.map((row) =>
    h(
      "tr",
      props(row),
      columns.map((column) => h("td", align(column), column.cell(row))),
    ),
  );
  return h("div.scroll", {}, h("table", {}, h("thead", {}, head), h("tbody", {}, body)));
}

export function figures(list: [string, Content, Tone?][]): Tag {
  const figure = ([name, value, tone]: (typeof list)[number]) =>
    h("div", { key: name }, h("dt", {}, name), h("dd", { class: tone }, value));
  return h("dl.figures", {}, list.map(figure));
}

export function badge(text: Content, tone: Tone = "plain"): Tag {
  return h("span.badge", { class: tone }, text);
}

export function button(text: string, act: () => void, props: Tag["props"] = {}): Tag {
  return h("button", { type: "button", onclick: act, key: text, ...props }, text);
}

export function empty(text: Content): Tag {
  return h("p.empty", {}, text);
}

export function muted(...text: Content[]): Tag {
  return h("span.muted", {}, text);
}

/** A user's own text, which cannot turn that around it from right to left. */
export function theirs(text: string): Tag {
  return h("bdi", {}, text);
}

export function dot(colour: string): Tag {
  return h(
    "svg.dot",
    { viewBox: "0 0 2 2", "aria-hidden": true },
    h("circle", { cx: 1, cy: 1, r: 1, fill: colour }),
  );
}

export function player(slot: number, name: string | undefined): Content {
  return [dot(colourOf(slot)), theirs(name || `slot ${slot}`)];
}

export function matchLink(key: string): Tag {
  return h("a.key", { href: `#/match/${encodeURIComponent(key)}`, title: key }, key.slice(0, 8));
}

export function userLink(id: string, name = id.slice(0, 8)): Tag {
  return h("a", { href: `#/search/${encodeURIComponent(id)}`, title: id }, theirs(name));
}

export function maker(madeBy: string, usernames: Record<string, string> = {}): Content {
  return madeBy.includes("-") ? userLink(madeBy, usernames[madeBy]) : muted(madeBy || "unknown");
}

/** Any JSON, as nested names and values. */
export function tree(value: unknown): Content {
  if (typeof value !== "object" || value === null)
    return h("span.value", { class: typeof value }, theirs(value === "" ? '""' : String(value)));
  const entries = Object.entries(value);
  if (entries.length === 0) return muted("empty");
  if (Array.isArray(value) && value.every((item) => typeof item === "number"))
    return h("span.value.number", {}, value.join(", "));
  const member = ([name, inner]: [string, unknown]) =>
    h("div", { key: name }, h("dt", {}, theirs(name)), h("dd", {}, tree(inner)));
  return h("dl.tree", {}, entries.map(member));
}
