import type { Bounds } from "./vector.js";

/** A line in whole units, or the box that has the line as its diagonal. */
export interface Line {
  readonly x0: number;
  readonly y0: number;
  readonly x1: number;
  readonly y1: number;
}

/** Files things by the square cells that they touch, so that a query costs little however large the map is. */
export class Grid<T> {
  /** The things, cell by cell. One that is in several cells comes several times. */
  readonly items: T[];
  /** After `seek`, where the row's things begin and end in `items`. */
  begin = 0;
  end = 0;
  readonly #left: number;
  readonly #top: number;
  readonly #side: number = 1;
  readonly #perCell: number;
  readonly #columns: number;
  readonly #rows: number;
  readonly #starts: Int32Array;

  /** It has about a cell for each thing, and some to spare, so that a map with few walls has open cells. */
  constructor(
    [left, top, right, bottom]: Bounds,
    things: readonly T[],
    lineOf: (thing: T) => Line,
    isBox: boolean,
  ) {
    const count = (size: number) => (size / this.#side + 1) | 0;
    while (
      count(right - left) * count(bottom - top) >
      2 * things.length + Math.min(32 * things.length, 1024) + 1
    )
      this.#side *= 2;
    this.#perCell = 1 / this.#side;
    this.#left = left | 0;
    this.#top = top | 0;
    this.#columns = count(right - left);
    this.#rows = count(bottom - top);
    // While each cell starts at its own index, seek gives cells.
    this.#starts = Int32Array.from({ length: this.#columns * this.#rows + 1 }, (_, cell) => cell);
    const cells = Array.from(this.#starts, (): T[] => []);
    for (const thing of things) {
      const line = lineOf(thing);
      for (let row = this.firstRow(line, 0); this.seek(line, 0, isBox, row); row++) {
        for (let cell = this.begin; cell < this.end; cell++) cells[cell]?.push(thing);
      }
    }
    this.items = cells.flat(1) as T[];
    cells.reduce((start, cell, i) => {
      this.#starts[i] = start;
      return start + cell.length;
    }, 0);
  }

  firstRow(line: Line, margin: number): number {
    return this.#cell(Math.min(line.y0, line.y1) - margin - this.#top, this.#rows);
  }

  /** Finds one row's things within a margin of a line or a box. It gives false once the row is past the last. */
  seek({ x0, y0, x1, y1 }: Line, margin: number, isBox: boolean, row: number): boolean {
    const top = this.#top + row * this.#side;
    if (row >= this.#rows || top > Math.max(y0, y1) + margin) return false;
    let left = Math.min(x0, x1);
    let right = Math.max(x0, x1);
    if (!isBox && y0 !== y1 && right - left > this.#side) {
      // The fractions only rule out cells that are over a unit too far, so no result depends on their rounding.
      const slope = (x1 - x0) / (y1 - y0);
      const a = x0 + slope * (top - y0 - margin);
      const b = x0 + slope * (top - y0 + this.#side + margin);
      left = Math.max(left, Math.min(a, b) - 2);
      right = Math.min(right, Math.max(a, b) + 2);
    }
    this.begin = this.#starts[
      row * this.#columns + this.#cell(left - margin - this.#left, this.#columns)
    ] as number;
    this.end = this.#starts[
      row * this.#columns + this.#cell(right + margin - this.#left + this.#side, this.#columns)
    ] as number;
    return true;
  }

  /** Whether the cells of a box hold nothing. */
  isEmpty(left: number, top: number, right: number, bottom: number): boolean {
    const first = this.#cell(left - this.#left, this.#columns);
    const end = this.#cell(right - this.#left + this.#side, this.#columns);
    const endRow = this.#cell(bottom - this.#top + this.#side, this.#rows);
    for (let row = this.#cell(top - this.#top, this.#rows); row < endRow; row++) {
      if (this.#starts[row * this.#columns + first] !== this.#starts[row * this.#columns + end]) return false;
    }
    return true;
  }

  /** Finds the things in the cell of one place, or of the nearest if it is outside. */
  seekPlace(x: number, y: number): void {
    const cell =
      this.#cell(y - this.#top, this.#rows - 1) * this.#columns +
      this.#cell(x - this.#left, this.#columns - 1);
    this.begin = this.#starts[cell] as number;
    this.end = this.#starts[cell + 1] as number;
  }

  /** The things of all the rows that `seek` finds. */
  gather(line: Line, margin: number, isBox: boolean): T[] {
    const found: T[] = [];
    for (let row = this.firstRow(line, margin); this.seek(line, margin, isBox, row); row++) {
      for (let i = this.begin; i < this.end; i++) found.push(this.items[i] as T);
    }
    return found;
  }

  #cell(offset: number, limit: number): number {
    const cell = offset * this.#perCell;
    return cell <= 0 ? 0 : cell >= limit ? limit : cell | 0;
  }
}
