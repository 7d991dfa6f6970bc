import inspector from "node:inspector";
import vm from "node:vm";
import { Worker } from "node:worker_threads";
import type { Outcome } from "../rules/session.js";

const timeoutMs = 1000;
/** A worker that has had less of the processor than this in that second was waiting, or was stopped. */
const busyMicroseconds = 100_000;

/** Counts each sign of life, for the watchdog's thread. */
const beats = new Int32Array(new SharedArrayBuffer(4));

const context = vm.createContext({ run: () => {} });
const script = new vm.Script("run()", { filename: "guard" });

/** Breaks off code that does not return, unless a debugger may be holding it. */
export function guard(run: () => void): Outcome {
  if (inspector.url()) {
    run();
    return "returned";
  }
  Atomics.add(beats, 0, 1);
  const before = process.cpuUsage();
  context.run = run;
  try {
    script.runInContext(context, { timeout: timeoutMs, displayErrors: false });
    return "returned";
  } catch (error) {
    if (Object(error).code !== "ERR_SCRIPT_EXECUTION_TIMEOUT") throw error;
    const { user, system } = process.cpuUsage(before);
    return user + system > busyMicroseconds ? "spun" : "stalled";
  }
}

// It counts its own looks, and not the time, so a process that was frozen lives on.
const watchdog = `
const { beats, intervalMs } = require("node:worker_threads").workerData;
let last, missed = 0;
setInterval(() => {
  const beat = Atomics.load(beats, 0);
  missed = beat === last ? missed + 1 : 0;
  last = beat;
  if (missed < 10) return;
  require("node:fs").writeSync(2, "The worker ends, since async code of the rules does not return.\\n");
  process.kill(process.pid, "SIGKILL");
}, intervalMs);`;

/** Ends the process if it hangs where no guard reaches, as after an `await`, so that a new one takes its place. */
export function endIfHung(intervalMs = timeoutMs / 2): void {
  const thread = new Worker(watchdog, { eval: true, execArgv: [], workerData: { beats, intervalMs } });
  thread.unref();
  // A debugger's breakpoint is no hang.
  setInterval(() => (inspector.url() ? thread.terminate() : Atomics.add(beats, 0, 1)), intervalMs).unref();
}
