import type { smooth, Wall } from "douki";
import { colourOf, ink, Surface } from "../../drawing/surface.js";
import { drawWalls, lightCells } from "../../drawing/world.js";
import type { Picture } from "../server.js";

type Point = smooth.Point;
type Entity = Picture["entities"][number];

const kindColours = [ink.danger, "#fbbf24", "#c4b5fd", "#fb923c", "#f0abfc", "#a3e635"];
const pickPixels = 16;
const maxNamed = 60;
const maxGlideMs = 400;

export function colourOfEntity([, kind, slot]: Entity): string {
  return slot ? colourOf(slot) : (kindColours[Math.max(0, kind - 1) % kindColours.length] as string);
}

/** What a Stage draws besides the picture, and whom it tells of a click. */
export interface Director {
  readonly viewer: number;
  readonly chosen: number;
  readonly names: ReadonlyMap<number, string>;
  choose(id: number): void;
  chooseNext(step: number): void;
}

/** A canvas that shows a world, and that the pointer and the keys pan and zoom. */
export class Stage {
  readonly canvas = document.createElement("canvas");
  walls: readonly Wall[] = [];
  /** Set unless they are far beyond the play. */
  bounds?: [number, number, number, number];
  readonly #surface = new Surface(this.canvas);
  readonly #director: Director;
  readonly #cell: number;
  #picture?: Picture;
  /** Entities glide from where the last picture had them, for as long as it was shown. */
  #before = new Map<number, Point>();
  #shownAt = 0;
  #glideMs = 0;
  #centre: Point = { x: 0, y: 0 };
  #scale = 1;
  /** Until the operator moves it, the view widens to keep everything in sight. */
  #fitted?: [number, number, number, number];
  #isFree = false;
  #stale = true;

  constructor(director: Director, cell: number, signal: AbortSignal) {
    this.#director = director;
    this.#cell = cell;
    const { canvas } = this;
    canvas.tabIndex = 0;
    canvas.setAttribute(
      "aria-label",
      "The world. Arrows pan, plus and minus zoom, 0 fits, and N and P choose an entity.",
    );
    canvas.onkeydown = (event) => this.#press(event);
    canvas.onpointerdown = (event) => this.#drag(event);
    // The page scrolls past the world, until that has been given the focus.
    canvas.onwheel = (event) => {
      if (document.activeElement !== canvas && !event.ctrlKey) return;
      event.preventDefault();
      this.zoom(event.deltaY < 0 ? 1.15 : 1 / 1.15, this.#surface.locate(event));
    };
    new ResizeObserver(() => this.redraw()).observe(canvas);
    const frame = (now: number) => {
      if (signal.aborted) return;
      requestAnimationFrame(frame);
      if (this.#stale && canvas.clientWidth > 0) this.#draw(now);
    };
    requestAnimationFrame(frame);
  }

  show(picture: Picture, glides: boolean): void {
    const now = performance.now();
    this.#before = new Map(
      glides ? this.#picture?.entities.map((entity) => [entity[0], this.#placeOf(entity, now)]) : [],
    );
    this.#glideMs = glides ? Math.min(maxGlideMs, now - this.#shownAt) : 0;
    this.#shownAt = now;
    this.#picture = picture;
    this.redraw();
  }

  redraw(): void {
    this.#stale = true;
  }

  /** What is on screen: min x, min y, max x, max y. */
  area(): [number, number, number, number] {
    const { x, y } = this.#centre;
    const [dx, dy] = [this.canvas.clientWidth / 2 / this.#scale, this.canvas.clientHeight / 2 / this.#scale];
    return [x - dx, y - dy, x + dx, y + dy];
  }

  fit(): void {
    this.#isFree = false;
    this.#fitted = this.bounds;
    this.redraw();
  }

  zoom(factor: number, about = this.#centre): void {
    const scale = Math.min(16, Math.max(1e-6, this.#scale * factor));
    const share = this.#scale / scale;
    this.#scale = scale;
    this.#moveTo({
      x: about.x + (this.#centre.x - about.x) * share,
      y: about.y + (this.#centre.y - about.y) * share,
    });
  }

  /** Brings a point on screen, if it is not. */
  reveal(x: number, y: number): void {
    const [left, top, right, bottom] = this.area();
    if (x < left || x > right || y < top || y > bottom) this.#moveTo({ x, y });
  }

  #moveTo(centre: Point): void {
    this.#centre = centre;
    this.#isFree = true;
    this.redraw();
  }

  #pan(dx: number, dy: number): void {
    this.#moveTo({ x: this.#centre.x + dx / this.#scale, y: this.#centre.y + dy / this.#scale });
  }

  #press(event: KeyboardEvent): void {
    const step = 60;
    const act = {
      ArrowLeft: () => this.#pan(-step, 0),
      ArrowRight: () => this.#pan(step, 0),
      ArrowUp: () => this.#pan(0, -step),
      ArrowDown: () => this.#pan(0, step),
      "+": () => this.zoom(1.4),
      "=": () => this.zoom(1.4),
      "-": () => this.zoom(1 / 1.4),
      "0": () => this.fit(),
      n: () => this.#director.chooseNext(1),
      p: () => this.#director.chooseNext(-1),
      Escape: () => this.#director.choose(0),
    }[event.key.length === 1 ? event.key.toLowerCase() : event.key];
    if (!act || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    act();
  }

  #drag(down: PointerEvent): void {
    const { canvas } = this;
    let last = down;
    canvas.setPointerCapture(down.pointerId);
    canvas.onpointermove = (event) => {
      if (last === down && Math.hypot(event.clientX - down.clientX, event.clientY - down.clientY) < 4) return;
      this.#pan(last.clientX - event.clientX, last.clientY - event.clientY);
      last = event;
    };
    canvas.onlostpointercapture = () => {
      canvas.onpointermove = null;
      if (last === down) this.#director.choose(this.#nearest(this.#surface.locate(down)));
    };
  }

  #nearest(to: Point): number {
    let [found, least] = [0, pickPixels / this.#scale];
    for (const entity of this.#picture?.entities ?? []) {
      const { x, y } = this.#placeOf(entity, performance.now());
      const gap = Math.hypot(x - to.x, y - to.y) - entity[5];
      if (gap < least) [found, least] = [entity[0], gap];
    }
    return found;
  }

  #placeOf([id, , , x, y]: Entity, now: number): Point {
    const from = this.#before.get(id);
    const left = Math.min(1, 1 - (now - this.#shownAt) / this.#glideMs);
    return from && left > 0 ? { x: x + (from.x - x) * left, y: y + (from.y - y) * left } : { x, y };
  }

  #widen(entities: readonly Entity[]): void {
    const include = (x: number, y: number, margin: number) => {
      const [left, top, right, bottom] = this.#fitted ?? [Infinity, Infinity, -Infinity, -Infinity];
      if (x < left || y < top || x > right || y > bottom)
        this.#fitted = [
          Math.min(left, x - margin),
          Math.min(top, y - margin),
          Math.max(right, x + margin),
          Math.max(bottom, y + margin),
        ];
    };
    for (const { points } of this.walls) for (const [x, y] of points) include(x, y, 0);
    for (const [, , , x, y] of entities) include(x, y, this.#cell / 2);
    const [left, top, right, bottom] = this.#fitted ?? [0, 0, this.#cell, this.#cell];
    this.#centre = { x: (left + right) / 2, y: (top + bottom) / 2 };
    this.#scale =
      0.92 *
      Math.min(
        this.canvas.clientWidth / Math.max(1, right - left),
        this.canvas.clientHeight / Math.max(1, bottom - top),
      );
  }

  #draw(now: number): void {
    const [surface, { entities = [], sees, open_doors = [] }] = [
      this.#surface,
      this.#picture ?? ({} as Partial<Picture>),
    ];
    const { viewer, chosen, names } = this.#director;
    this.#stale = now < this.#shownAt + this.#glideMs;
    if (!this.#isFree) this.#widen(entities);
    const [left, top, right, bottom] = this.area();
    surface.begin({ x: right - left, y: bottom - top }, this.#cell, { x: left, y: top });

    const eye = viewer ? entities.find(([, , slot]) => slot === viewer) : undefined;
    if (eye) lightCells(surface, { x: eye[3], y: eye[4] }, this.#cell);
    else this.#shadeCells(entities);
    drawWalls(
      surface,
      this.walls.filter(({ door = "" }) => !open_doors.includes(door)),
    );

    if (this.bounds) this.#outline(this.bounds);

    const seen = sees && new Set(sees);
    const named = entities.filter(([, , slot]) => slot).length <= maxNamed;
    // Players come last, and so lie on top.
    for (const entity of [...entities].sort((a, b) => Math.sign(a[2]) - Math.sign(b[2]))) {
      const [id, , slot, , , radius] = entity;
      const [at, colour] = [this.#placeOf(entity, now), colourOfEntity(entity)];
      const [size, alpha] = [
        Math.max(radius * this.#scale, slot && named ? 5 : entities.length < 300 ? 4 : 2.5),
        seen && !seen.has(id) ? 0.16 : 1,
      ];
      surface.dot(at, size, colour, alpha);
      if (id === chosen) surface.ring(at, size + 5, "white");
      if (slot && (named || id === chosen || slot === viewer))
        surface.label(names.get(slot) ?? "", at, size + 10, colour, alpha);
    }
  }

  #outline([left, top, right, bottom]: [number, number, number, number]): void {
    for (const x of [left, right]) this.#surface.line({ x, y: top }, { x, y: bottom }, ink.wall);
    for (const y of [top, bottom]) this.#surface.line({ x: left, y }, { x: right, y }, ink.wall);
  }

  /** The fuller a cell, the brighter. */
  #shadeCells(entities: readonly Entity[]): void {
    const [cell, counts] = [this.#cell, new Map<string, number>()];
    for (const [, , , x, y] of entities) {
      const place = `${Math.floor(x / cell)} ${Math.floor(y / cell)}`;
      counts.set(place, (counts.get(place) ?? 0) + 1);
    }
    for (const [place, inside] of counts) {
      const [x = 0, y = 0] = place.split(" ").map((index) => Number(index) * cell);
      this.#surface.box(
        { x, y },
        { x: x + cell, y: y + cell },
        ink.accent,
        Math.min(0.22, 0.028 * Math.log2(1 + inside)),
      );
    }
  }
}
