import type { LifeCycle } from "./lifecycle.js";

/** The Network Information API, which only some browsers have. */
type Connection = EventTarget & { readonly type?: string };

/** Tells a life cycle what becomes of the page, until the function that it gives is called. Without a page it does nothing. */
export function followPage(life: LifeCycle, pauseWhenHidden: boolean): () => void {
  const page: Document | undefined = globalThis.document;
  if (!page?.addEventListener) return () => {};
  const connection = (globalThis.navigator as { connection?: Connection } | undefined)?.connection;
  const listening = new AbortController();
  const on = (target: EventTarget | undefined, name: string, listener: () => void) =>
    target?.addEventListener?.(name, listener, { signal: listening.signal });

  const look = () => life.setPaused("page", pauseWhenHidden && page.visibilityState === "hidden");
  on(page, "visibilitychange", look);
  on(page, "freeze", () => life.setPaused("page", true));
  on(page, "resume", look);
  on(globalThis, "online", () => life.networkChanged());
  let type = connection?.type;
  on(connection, "change", () => {
    // It also fires for each new estimate of the speed.
    if (connection?.type !== type && connection?.type !== "none") life.networkChanged();
    type = connection?.type;
  });
  look();
  return () => listening.abort();
}
