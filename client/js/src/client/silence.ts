/**
 * How many checks in a row must find silence. Counting them, and not reading a clock, keeps a page
 * that was itself suspended from blaming the network.
 */
const silenceChecks = 5;

/** Notices a link that has died without closing. */
export class Silence {
  #quietChecks = 0;
  /** Only a pong counts then, since anything else may have been waiting to be read. */
  #doubted = false;
  readonly #timer: ReturnType<typeof setInterval>;

  /** Calls `check` several times in each limit. If the link is quiet, that must prompt an answer. */
  constructor(limitMs: number, check: (quiet: boolean) => void, dead: () => void) {
    this.#timer = setInterval(() => {
      if (++this.#quietChecks > silenceChecks) dead();
      else check(this.#quietChecks > 1);
    }, limitMs / silenceChecks);
  }

  heard(isPong: boolean): void {
    if (isPong || !this.#doubted) [this.#quietChecks, this.#doubted] = [0, false];
  }

  /** Leaves the link until the second check from now to answer a ping. */
  doubt(): void {
    [this.#quietChecks, this.#doubted] = [silenceChecks - 1, true];
  }

  stop(): void {
    clearInterval(this.#timer);
  }
}
