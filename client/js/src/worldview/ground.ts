import { type DoukiError, failure } from "../client/errors.js";
import type { Walls } from "../walls/walls.js";
import type { World } from "../wire/douki_pb.js";
import type { WorldLink } from "./worldview.js";

/** The wait after a map could not be fetched. */
const retryMs = 2000;

/** Fetches the walls of the map that the match is on, and follows its doors. */
export class Ground {
  walls: Walls | undefined;
  /** Doors may open before the walls have come. */
  readonly #open = new Set<number>();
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
    this.#open.clear();
    this.#retryAt = Number.NEGATIVE_INFINITY;
  }

  receive({ opened, closed }: World): void {
    if (opened.length + closed.length === 0) return;
    for (const door of closed) this.#open.delete(door);
    for (const door of opened) this.#open.add(door);
    this.walls = this.walls?.withOpen([...this.#open]);
  }

  poll(now: number): void {
    this.#now = now;
    if (this.#fetch || !this.#name || now < this.#retryAt) return;
    const fetch = this.source.map?.(this.#name);
    this.#fetch = fetch;
    fetch?.then(
      (walls) => {
        if (fetch !== this.#fetch) return;
        this.walls = walls.withOpen([...this.#open]);
        this.came(this.walls);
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
