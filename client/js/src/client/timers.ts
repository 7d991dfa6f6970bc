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
