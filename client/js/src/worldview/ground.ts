import { type DoukiError, failure } from "../client/errors.js";
import type { Walls } from "../walls/walls.js";
import type { WorldLink } from "./worldview.js";

/** The wait after a map could not be fetched. */
const retryMs = 2000;

/** Fetches the walls of the map that the match is on. */
export class Ground {
  walls: Walls | undefined;
  #name = "";
  #fetch: Promise<Walls> | undefined;
  #now = 0;
  #retryAt = Number.NEGATIVE_INFINITY;
  #error: DoukiError | undefined;

  constructor(
    private readonly source: Pick<WorldLink, "map">,
    private readonly came: (walls: Walls) => void,
  ) {}

  use(name: string): void {
    if (name === this.#name) return;
    this.#name = name;
    this.walls = this.#fetch = this.#error = undefined;
    this.#retryAt = Number.NEGATIVE_INFINITY;
  }

  poll(now: number): void {
    this.#now = now;
    if (this.#fetch || !this.#name || now < this.#retryAt) return;
    const fetch = this.source.map?.(this.#name);
    this.#fetch = fetch;
    fetch?.then(
      (walls) => {
        if (fetch !== this.#fetch) return;
        this.walls = walls;
        this.came(walls);
      },
      (error) => {
        if (fetch !== this.#fetch) return;
        [this.#fetch, this.#retryAt] = [undefined, this.#now + retryMs];
        this.#error = failure("disconnected", `fetching the map "${this.#name}"`, error);
      },
    );
  }

  /** Why the last fetch failed, once. */
  takeError(): DoukiError | undefined {
    const error = this.#error;
    this.#error = undefined;
    return error;
  }
}
