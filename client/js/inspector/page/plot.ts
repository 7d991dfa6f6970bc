import { type Content, h, type Tag } from "./dom.js";
import { dot } from "./parts.js";

/** The server keeps so many samples, so many seconds apart. */
const kept = 90;
const periodSec = 2;
const height = 40;

export interface Series {
  readonly name: string;
  readonly colour: string;
  /** Oldest first. One that was not measured leaves a gap. */
  readonly values: readonly (number | undefined)[];
}

function peakOf(series: readonly Series[]): number {
  return Math.max(0, ...series.flatMap(({ values }) => values.map((value) => value ?? 0)));
}

/** The newest sample is at the right edge. Each is a step, since it stands for all of its period. */
function shapes({ values, colour }: Series, top: number): Tag[] {
  let [line, area] = ["", ""];
  for (const [i, value] of values.entries()) {
    if (value === undefined) continue;
    const [x, y] = [kept - values.length + i, (height - 1 - ((height - 3) * value) / top).toFixed(1)];
    line += `${values[i - 1] === undefined ? "M" : "L"}${x} ${y}h1`;
    area += `M${x} ${y}h1V${height}h-1z`;
  }
  return [h("path.area", { d: area, fill: colour }), h("path.line", { d: line, stroke: colour })];
}

function picture(name: string, children: Content): Tag {
  return h(
    name,
    { viewBox: `0 0 ${kept} ${height}`, preserveAspectRatio: "none", "aria-hidden": true },
    children,
  );
}

export function sparkline(series: Series, leastTop: number): Tag {
  return picture("svg.spark", shapes(series, Math.max(leastTop, peakOf([series]))));
}

function frame(title: string, now: Content, drawn: Content, foot: Content): Tag {
  return h(
    "figure.plot",
    { key: title },
    h("figcaption", {}, h("span", {}, title), h("b", {}, now)),
    picture("svg", drawn),
    h(
      "div.axis",
      {},
      h("span", {}, `${(kept * periodSec) / 60} min`),
      h("span", {}, foot),
      h("span", {}, "now"),
    ),
  );
}

/** `leastTop` keeps noise from looking like trouble. */
export function plot(
  title: string,
  series: readonly Series[],
  format: (n: number) => string,
  leastTop: number,
): Tag {
  const peak = peakOf(series);
  const latest = series.map(({ name, colour, values }) => {
    const value = values.at(-1);
    const text = value === undefined ? "–" : format(value);
    return h("span", {}, series.length > 1 ? [dot(colour), `${name} ${text}`] : text);
  });
  const drawn = series.map((one) => shapes(one, Math.max(leastTop, peak)));
  return frame(title, latest, drawn, `peak ${format(peak)}`);
}

/** A band whose colour says which of a few things held at each time. */
export function band(title: string, values: readonly string[], colours: Record<string, string>): Tag {
  const drawn = values.map((value, i) =>
    h("rect", { x: kept - values.length + i, y: 12, width: 1, height: 16, fill: colours[value] }),
  );
  const legend = [...new Set(values)].map((value) => [dot(colours[value] ?? ""), `${value} `]);
  return frame(title, values.at(-1) ?? "–", drawn, legend);
}
