import { DoukiError } from "./errors.js";
import { followPage } from "./page.js";
import { sleep, stoppable } from "./timers.js";

/** Work that lasts: a match, or a wait in the queue. */
export interface Follower {
  setPaused?(paused: boolean): void;
  networkChanged?(): void;
}

/** Measures the time spent trying. It adds up short steps, so that one in which the device slept counts for little. */
export interface Stopwatch {
  spentMs: number;
}

/** What the game and its page have said of themselves, and the work that must hear of it. */
export class LifeCycle {
  readonly #followers = new Set<Follower>();
  readonly #attempts = new Set<AbortController>();
  readonly #pausedBy = new Set<"game" | "page">();
  #leavePage: (() => void) | undefined;

  constructor(private readonly pauseWhenHidden: boolean) {}

  get paused(): boolean {
    return this.#pausedBy.size > 0;
  }

  setPaused(by: "game" | "page", paused: boolean): void {
    const before = this.paused;
    this.#pausedBy[paused ? "add" : "delete"](by);
    if (this.paused === before) return;
    if (before) this.wake();
    for (const follower of this.#followers) follower.setPaused?.(this.paused);
  }

  networkChanged(): void {
    this.wake();
    for (const follower of this.#followers) follower.networkChanged?.();
  }

  /** Adds a follower until the signal aborts. The page has listeners only while there is one, so a Client needs no closing. */
  follow(follower: Follower, until: AbortSignal): void {
    this.#leavePage ??= followPage(this, this.pauseWhenHidden);
    this.#followers.add(follower);
    if (this.paused) follower.setPaused?.(true);
    until.addEventListener("abort", () => {
      this.#followers.delete(follower);
      if (this.#followers.size > 0) return;
      this.#leavePage?.();
      this.#leavePage = undefined;
    });
  }

  /**
   * Runs `work`, and cuts it short to run it again whenever the game resumes or has a new network.
   * What it was waiting for then belongs to the old one.
   */
  async persist<T>(
    signal: AbortSignal | undefined,
    work: (signal: AbortSignal, again: boolean) => Promise<T>,
  ): Promise<T> {
    for (let again = false; ; again = true) {
      const attempt = new AbortController();
      this.#attempts.add(attempt);
      try {
        const stop = () => attempt.abort(signal?.reason);
        return await stoppable(signal, stop, () => work(attempt.signal, again));
      } catch (error) {
        if (!attempt.signal.aborted || signal?.aborted) throw error;
      } finally {
        this.#attempts.delete(attempt);
      }
    }
  }

  /** Runs `work` with a signal that aborts with `outer`, or when the stopwatch reaches a limit. */
  async within<T>(
    limitMs: number,
    outer: AbortSignal | undefined,
    work: (signal: AbortSignal, trying: Stopwatch) => Promise<T>,
  ): Promise<T> {
    const inner = new AbortController();
    const trying = { spentMs: 0 };
    const expire = () => inner.abort(new DoukiError("disconnected", `no answer in ${limitMs} ms`));
    void this.#count(trying, limitMs, inner.signal).then(expire);
    const stop = () => inner.abort(outer?.reason);
    return stoppable(outer, stop, () => work(inner.signal, trying)).finally(expire);
  }

  async #count(trying: Stopwatch, limitMs: number, signal: AbortSignal): Promise<void> {
    const stepMs = Math.min(1000, limitMs / 10);
    while (trying.spentMs < limitMs && !signal.aborted) {
      const began = performance.now();
      await sleep(stepMs, signal);
      if (!this.paused) trying.spentMs += Math.min(performance.now() - began, 2 * stepMs);
    }
  }

  /** Cuts short all that `persist` runs. */
  wake(): void {
    const why = new DoukiError("disconnected", "the game has resumed, or has a new network");
    for (const attempt of [...this.#attempts]) attempt.abort(why);
  }
}
