/**
 * How many checks in a row must find silence. Counting them, and not reading a clock, keeps a page
 * that was itself suspended from blaming the network.
 */
const silenceChecks = 5;

/** Notices a link that has died without closing. */
export class Silence {
  #quietChecks = 0;
  readonly #timer: ReturnType<typeof setInterval>;

  /** Calls `check` several times in each limit. If the link is quiet, that must prompt an answer. */
  constructor(limitMs: number, check: (quiet: boolean) => void, dead: () => void) {
    this.#timer = setInterval(() => {
      if (++this.#quietChecks > silenceChecks) dead();
      else check(this.#quietChecks > 1);
    }, limitMs / silenceChecks);
  }

  heard(): void {
    this.#quietChecks = 0;
  }

  stop(): void {
    clearInterval(this.#timer);
  }
}
