import type { Mover } from "./body.js";
import { div, fine, octagon, sectors, shorter, square } from "./vector.js";

/** It bounds the neighbours that one body finds, so that a thousand on one spot cost no more than a thousand apart. */
const maxPairs = 24;
/** It bounds by how much a giant may find more. */
const maxSize = 32;
/** How often a step goes through the overlaps. */
const passes = 3;

/** Finds which bodies are near each other. It keeps only memory from one step to the next. */
export class Crowd {
  /** The bodies that have a radius, cell by cell, and where each cell's begin. The grid wraps round, so it needs no bounds. */
  readonly #bodies: Mover[] = [];
  #starts = new Int32Array();
  #side = 0;
  #perCell = 1;
  /** The longest sight that is not unusual. */
  #common = 0;
  /** Each body's x, y, sight and size, which are far faster to read from here. */
  #circles = new Float64Array();
  /** Two indexes for each pair, up to `count`. */
  readonly #pairs: number[] = [];
  #count = 0;

  /** Lists the bodies that collide and whose sights overlap. */
  pair(all: readonly Mover[]): void {
    this.#file(all.filter((b) => b.size > 0));
    this.#count = 0;
    for (let i = 0; i < this.#bodies.length; i++) this.#search(i);
  }

  #file(bodies: readonly Mover[]): void {
    const mean = div(
      bodies.reduce((sum, b) => sum + b.sight, 0),
      bodies.length,
    );
    let side = 4;
    while (side * side < 2 * bodies.length) side *= 2;
    for (this.#perCell = 1; this.#perCell * mean > 1; ) this.#perCell /= 2;
    if (this.#side !== side) {
      this.#side = side;
      this.#starts = new Int32Array(side * side + 1);
      this.#circles = new Float64Array(2 * side * side);
    }
    const starts = this.#starts.fill(0);
    this.#common = 0;
    for (const b of bodies) {
      b.cell = (this.#cell(b.placeY) & (side - 1)) * side + (this.#cell(b.placeX) & (side - 1));
      (starts[b.cell] as number)++;
      if (b.sight <= 2 * mean && b.sight > this.#common) this.#common = b.sight;
    }
    for (let cell = 1; cell < starts.length; cell++) (starts[cell] as number) += starts[cell - 1] as number;
    this.#bodies.length = bodies.length;
    for (const b of bodies) this.#bodies[--(starts[b.cell] as number)] = b;
    this.#copyPlaces();
  }

  #cell(coordinate: number): number {
    return Math.floor(coordinate * this.#perCell) | 0;
  }

  #copyPlaces(): void {
    const circles = this.#circles;
    this.#bodies.forEach((b, i) => {
      circles[4 * i] = b.placeX;
      circles[4 * i + 1] = b.placeY;
      circles[4 * i + 2] = b.sight;
      circles[4 * i + 3] = b.size;
    });
  }

  /** Of two bodies the later finds the earlier, except that one with an unusual sight finds all that see less. */
  #search(i: number): void {
    const a = this.#bodies[i] as Mover;
    const { placeX, placeY, sight } = a;
    const circles = this.#circles;
    const side = this.#side;
    const rank = Math.max(sight, this.#common);
    const limit = rank === this.#common ? i : this.#bodies.length;
    const size = Math.min(rank / this.#common, maxSize) | 0;
    const full = this.#count + 2 * maxPairs * size * size;
    const left = this.#cell(placeX - sight - rank);
    const top = this.#cell(placeY - sight - rank);
    const columns = Math.min(((this.#cell(placeX + sight + rank) - left) | 0) + 1, side);
    const rows = Math.min(((this.#cell(placeY + sight + rank) - top) | 0) + 1, side);
    for (let y = 0; y < rows; y++) {
      const row = ((top + y) & (side - 1)) * side;
      for (let x = left & (side - 1), rest = columns; rest > 0; rest -= side - x, x = 0) {
        const end = Math.min(this.#starts[row + Math.min(x + rest, side)] as number, limit);
        for (let j = this.#starts[row + x] as number; j < end; j++) {
          const other = circles[4 * j + 2] as number;
          if (
            !shorter(
              (circles[4 * j] as number) - placeX,
              (circles[4 * j + 1] as number) - placeY,
              sight + other,
            )
          )
            continue;
          if (other > rank || (other === rank && j >= i) || !a.collides(this.#bodies[j] as Mover)) continue;
          this.#pairs[this.#count++] = i;
          this.#pairs[this.#count++] = j;
          if (this.#count === full) return;
        }
      }
    }
  }

  forEach(visit: (a: Mover, b: Mover) => void): void {
    for (let k = 0; k < this.#count; k += 2) {
      visit(
        this.#bodies[this.#pairs[k] as number] as Mover,
        this.#bodies[this.#pairs[k + 1] as number] as Mover,
      );
    }
  }

  /** Pushes overlapping bodies apart, the smaller one further. Each push sees those before it, so none overshoots. */
  separate(): void {
    this.#copyPlaces();
    for (let pass = 0; pass < passes; pass++) {
      for (let k = 0; k < this.#count; k += 2)
        this.#push(this.#pairs[k] as number, this.#pairs[k + 1] as number);
    }
    this.#bodies.forEach((b, i) => {
      b.placeX = this.#circles[4 * i] as number;
      b.placeY = this.#circles[4 * i + 1] as number;
    });
  }

  #push(i: number, j: number): void {
    const circles = this.#circles;
    let x = (circles[4 * j] as number) - (circles[4 * i] as number);
    let y = (circles[4 * j + 1] as number) - (circles[4 * i + 1] as number);
    const reach = (circles[4 * i + 3] as number) + (circles[4 * j + 3] as number);
    if (!shorter(x, y, reach)) return;
    const a = this.#bodies[i] as Mover;
    const b = this.#bodies[j] as Mover;
    if (a.fixed && b.fixed) return;
    let length = Math.sqrt(square(x, y)) | 0;
    const depth = reach - length;
    if (length === 0) {
      ({ x, y } = octagon((a.id + b.id) % sectors, fine));
      length = Math.sqrt(square(x, y)) | 0;
    }
    const share = shareOf(a, b, depth, reach);
    (circles[4 * i] as number) -= ((x * share) / length) | 0;
    (circles[4 * i + 1] as number) -= ((y * share) / length) | 0;
    (circles[4 * j] as number) += ((x * (depth - share)) / length) | 0;
    (circles[4 * j + 1] as number) += ((y * (depth - share)) / length) | 0;
  }
}

/** How much of an overlap the first body moves by. */
function shareOf(a: Mover, b: Mover, depth: number, reach: number): number {
  if (a.fixed || b.fixed) return a.fixed ? 0 : depth;
  // One that only stands its ground gives way rather than let the other sink far into it.
  const give = Math.max(0, depth - (reach >> 4)) >> 1;
  if (a.holds(b)) return give;
  return b.holds(a) ? depth - give : ((depth * b.size) / reach) | 0;
}
