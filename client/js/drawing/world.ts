import type { smooth, Wall } from "douki";
import { colourOf, ink, type Surface } from "./surface.js";

type Point = smooth.Point;

const trailMs = 700;
const flashMs = 900;

/** One frame of the world. */
export interface Picture {
  readonly entities: readonly smooth.Entity[];
  /** Where the player's own entity is to be drawn instead, if it is predicted. */
  readonly predicted?: Point;
  /** The server's newest word on each entity, with no smoothing. */
  readonly newest: readonly smooth.Entity[];
  readonly ownId: number;
  readonly hidden: boolean;
  readonly walls: readonly Wall[];
}

interface Fading {
  readonly born: number;
  readonly lifeMs: number;
  readonly draw: (life: number) => void;
}

/** Draws the grid, the nine cells in view, and the entities with their trails, comings and goings. */
export class WorldPainter {
  readonly #surface: Surface;
  readonly #size: Point;
  readonly #cell: number;
  readonly #nameOf: (slot: number) => string;
  #drawn = new Map<number, smooth.Entity>();
  #fading: Fading[] = [];

  constructor(surface: Surface, size: Point, cell: number, nameOf: (slot: number) => string) {
    this.#surface = surface;
    this.#size = size;
    this.#cell = cell;
    this.#nameOf = nameOf;
  }

  draw({ entities: reported, predicted, newest, ownId, hidden, walls }: Picture, now: number): void {
    const surface = this.#surface;
    surface.begin(this.#size, this.#cell);
    // The view goes by where the server had the player at the tick on screen, whatever is predicted.
    const own = reported.find(({ id }) => id === ownId);
    if (own) lightCells(surface, own, this.#cell);
    drawWalls(surface, walls);
    const entities = reported.map((entity) => (entity === own ? { ...own, ...predicted } : entity));

    this.#noteChanges(entities, now);
    this.#fading = this.#fading.filter(({ born, lifeMs }) => now - born < lifeMs);
    for (const { born, lifeMs, draw } of this.#fading) draw(Math.min(1, 1 - (now - born) / lifeMs));

    for (const entity of newest) surface.ring(entity, 9, colourOf(entity.slot), 0.45);
    for (const entity of entities) {
      const isUnseen = hidden && entity.id === ownId;
      surface.dot(entity, 8, colourOf(entity.slot), isUnseen ? 0.25 : 1);
      if (isUnseen) surface.label("hidden", entity, -26, ink.text);
      if (entity.id === ownId) surface.ring(entity, 12, "white");
      surface.label(this.#nameOf(entity.slot), entity, 17, colourOf(entity.slot));
    }
  }

  /** Shows a shot between two entities, as the server judged it. */
  shot(attacker: number, victim: number, verdict: string, now: number): void {
    const [from, to] = [this.#drawn.get(attacker), this.#drawn.get(victim)];
    if (!from || !to) return;
    this.#fade(now, flashMs, (life) => {
      this.#surface.line(from, to, colourOf(from.slot), life, 2);
      this.#surface.label(verdict, to, -26, ink.danger, life);
    });
  }

  /** Shows where the server put a target back to. */
  rewound(to: Point, now: number): void {
    this.#fade(now, 2 * flashMs, (life) => {
      this.#surface.ring(to, 16, ink.danger, life);
      this.#surface.label("rewound", to, 30, ink.danger, life);
    });
  }

  #noteChanges(entities: readonly smooth.Entity[], now: number): void {
    const before = this.#drawn;
    this.#drawn = new Map(entities.map((entity) => [entity.id, entity]));
    for (const entity of entities) {
      if (!before.delete(entity.id)) this.#flash(entity, "entered", now);
      // A dot for each frame: even spacing is smooth motion.
      this.#fade(now, trailMs, (life) => this.#surface.dot(entity, 1.6, colourOf(entity.slot), life));
    }
    for (const entity of before.values()) this.#flash(entity, "left", now);
  }

  #flash(entity: smooth.Entity, what: "entered" | "left", now: number): void {
    this.#fade(now, flashMs, (life) => {
      const radius = 8 + 20 * (what === "entered" ? 1 - life : life);
      this.#surface.ring(entity, radius, colourOf(entity.slot), life);
      this.#surface.label(what, entity, -26, ink.text, life);
    });
  }

  #fade(born: number, lifeMs: number, draw: Fading["draw"]): void {
    this.#fading.push({ born, lifeMs, draw });
  }
}

/** Lights the nine cells that are in view from a point. */
export function lightCells(surface: Surface, own: Point, cell: number): void {
  const corner = (dx: number, dy: number) => ({
    x: (Math.floor(own.x / cell) + dx) * cell,
    y: (Math.floor(own.y / cell) + dy) * cell,
  });
  surface.box(corner(-1, -1), corner(2, 2), ink.accent, 0.07);
  surface.box(corner(0, 0), corner(1, 1), ink.accent, 0.07);
  for (const edge of [-1, 0, 1, 2]) {
    const alpha = edge === -1 || edge === 2 ? 0.6 : 0.15;
    surface.line(corner(edge, -1), corner(edge, 2), ink.accent, alpha);
    surface.line(corner(-1, edge), corner(2, edge), ink.accent, alpha);
  }
}

export function drawWalls(surface: Surface, walls: readonly Pick<Wall, "points">[]): void {
  for (const { points } of walls) surface.polygon(points, ink.wall);
}
