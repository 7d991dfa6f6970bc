import { DoukiError } from "./errors.js";

/** Runs `work` with a signal that aborts with `outer` or after `ms`, and leaves no timer or listener behind. */
export async function within<T>(
  ms: number,
  outer: AbortSignal | undefined,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  outer?.throwIfAborted();
  const inner = new AbortController();
  const follow = () => inner.abort(outer?.reason);
  const timer = setTimeout(() => inner.abort(new DoukiError("disconnected", `no answer in ${ms} ms`)), ms);
  outer?.addEventListener("abort", follow);
  try {
    return await work(inner.signal);
  } finally {
    clearTimeout(timer);
    outer?.removeEventListener("abort", follow);
  }
}

/** Resolves after `ms`, or as soon as the signal has aborted. */
export function sleep(ms: number, signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const wake = () => {
      clearTimeout(timer);
      signal.removeEventListener("abort", wake);
      resolve();
    };
    const timer = setTimeout(wake, ms);
    signal.addEventListener("abort", wake);
    if (signal.aborted) wake();
  });
}

// The pause doubles from the first to the longest.
const firstBackOffMs = 100;
const longestBackOffMs = 2000;

/** The pauses between attempts. Up to half of each is random, so that a restarted server's players do not all come at once. */
export class BackOff {
  #pauseMs = firstBackOffMs / 2;

  sleep(signal: AbortSignal | undefined): Promise<void> {
    this.#pauseMs = Math.min(2 * this.#pauseMs, longestBackOffMs);
    return sleep((this.#pauseMs * (1 + Math.random())) / 2, signal ?? new AbortController().signal);
  }
}

/** Runs `work`, during which an abort calls `stop`. */
export async function stoppable<T>(
  signal: AbortSignal | undefined,
  stop: () => void,
  work: () => Promise<T>,
): Promise<T> {
  signal?.addEventListener("abort", stop);
  try {
    if (signal?.aborted) stop();
    return await work();
  } finally {
    signal?.removeEventListener("abort", stop);
  }
}
