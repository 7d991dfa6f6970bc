// Node's own limit, the timeout of package vm, starts a thread for each call, which would be a quarter of a worker's time.
import inspector from "node:inspector";
import { MessageChannel, Worker } from "node:worker_threads";
import type { Outcome } from "../rules/session.js";

/** The watchdog counts its own looks, and not the time, so a process that was frozen lives on. */
const [lookMs, looksToBreakOff] = [250, 4];
/** A worker that has had less of the processor than this in that second was waiting. */
const busyMicroseconds = 100_000;

/** The number of the stretch that runs, or 0. The watchdog makes it negative before it breaks that off. */
const running = new Int32Array(new SharedArrayBuffer(4));
/** Counts the signs of life. It is 0 while a hang must not end the process. */
const beats = new Int32Array(new SharedArrayBuffer(4));

const watchdog = `
const { parentPort, workerData } = require("node:worker_threads");
const { running, beats, lookMs, looksToBreakOff, looksToEnd } = workerData;
const sameFor = (cell, last = 0, looks = 0) => () => {
  const now = Atomics.load(cell, 0);
  looks = now !== 0 && now === last ? looks + 1 : 0;
  last = now;
  return [looks, now];
};
const [stretches, signs] = [sameFor(running), sameFor(beats)];
setInterval(() => {
  const [looks, stretch] = stretches();
  if (looks === looksToBreakOff && stretch > 0 && Atomics.compareExchange(running, 0, stretch, -stretch) === stretch) {
    const session = new (require("node:inspector").Session)();
    session.connectToMainThread();
    session.post("Runtime.terminateExecution", () => {
      session.disconnect();
      parentPort.postMessage(stretch);
    });
  }
  if (signs()[0] < looksToEnd) return;
  require("node:fs").writeSync(2, "The worker ends, since async code of the rules does not return.\\n");
  process.kill(process.pid, "SIGKILL");
}, lookMs);`;

interface Stretch {
  run(): void;
  resolve(outcome: Outcome): void;
  reject(error: unknown): void;
}

/** Runs the rules, and breaks them off if they do not return. Only the main thread can have one. */
export class Guard {
  /** Breaking off empties the whole stack, so each stretch has an event of its own, with nothing of Node's beneath it to damage. */
  readonly #events = new MessageChannel();
  readonly #waiting: Stretch[] = [];
  #unfinished: { stretch: Stretch; usage: NodeJS.CpuUsage } | undefined;
  #count = 0;

  /** A hang where no guard reaches, as after an `await`, ends the process in `endAfterMs`, so that a new one takes its place. */
  constructor(endAfterMs: number) {
    const workerData = { running, beats, lookMs, looksToBreakOff, looksToEnd: endAfterMs / lookMs };
    new Worker(watchdog, { eval: true, execArgv: [], workerData }).on("message", () => this.#bury()).unref();
    this.#events.port2.on("message", () => this.#runNext()).unref();
    setInterval(() => this.#beat(), 2 * lookMs).unref();
    this.#beat();
  }

  /** Stretches run in order. */
  run(run: () => void): Promise<Outcome> {
    return new Promise((resolve, reject) => {
      this.#waiting.push({ run, resolve, reject });
      this.#events.port1.postMessage(0);
    });
  }

  /** Gives a number for the watchdog to follow. A debugger's breakpoint is no hang, so there is then none. */
  #beat(): number {
    this.#count = (this.#count % 2 ** 30) + 1;
    return Atomics.store(beats, 0, inspector.url() ? 0 : this.#count);
  }

  #runNext(): void {
    if (this.#unfinished) {
      this.#bury();
      this.#events.port1.postMessage(0); // Its caller must hear first, or would count the next one's time as its own.
      return;
    }
    const stretch = this.#waiting.shift() as Stretch;
    this.#unfinished = { stretch, usage: process.cpuUsage() };
    Atomics.store(running, 0, this.#beat());
    try {
      stretch.run();
    } catch (error) {
      stretch.reject(error);
    }
    // Once the watchdog has decided, its blow must fall here and not on whatever runs next.
    if (Atomics.exchange(running, 0, 0) < 0) for (;;);
    this.#unfinished = undefined;
    stretch.resolve("returned");
  }

  #bury(): void {
    if (!this.#unfinished) return;
    const { user, system } = process.cpuUsage(this.#unfinished.usage);
    this.#unfinished.stretch.resolve(user + system > busyMicroseconds ? "spun" : "stalled");
    this.#unfinished = undefined;
    Atomics.store(running, 0, 0);
  }
}
