import inspector from "node:inspector";
import vm from "node:vm";
import type { Outcome } from "../rules/session.js";

const timeoutMs = 1000;
/** A worker that has had less of the processor than this in that second was waiting, or was stopped. */
const busyMicroseconds = 100_000;

const context = vm.createContext({ run: () => {} });
const script = new vm.Script("run()", { filename: "guard" });

/** Breaks off code that does not return, unless a debugger may be holding it. */
export function guard(run: () => void): Outcome {
  if (inspector.url()) {
    run();
    return "returned";
  }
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
