import { messageOf } from "../server.js";
import { type Content, element, render } from "./dom.js";

/** What is on the page for one address. Its polls stop when the address changes. */
export class View {
  readonly signal: AbortSignal;
  readonly #troubles = new Map<unknown, string>();
  #describe: () => Content = () => undefined;
  #wakers: (() => void)[] = [];

  constructor(signal: AbortSignal) {
    this.signal = signal;
    document.addEventListener("visibilitychange", () => this.refresh(), { signal });
  }

  show(describe: () => Content): void {
    this.#describe = describe;
    this.update();
  }

  /** Follows any change to what the view shows. */
  update(): void {
    if (this.signal.aborted) return;
    const [trouble] = this.#troubles.values();
    const [view, link] = [element("view", HTMLElement), element("link", HTMLElement)];
    view.classList.toggle("stale", trouble !== undefined);
    link.className = trouble ? "bad" : "good";
    render(link, trouble ? `Not up to date: ${trouble}` : "Live");
    const content = this.#describe();
    if (content) render(view, content);
  }

  /** Has every poll ask now. */
  refresh(): void {
    for (const wake of this.#wakers.splice(0)) wake();
    this.update();
  }

  /** Asks again and again, until `ask` gives false. A hidden tab asks nothing, so that its match soon counts as uninspected. */
  async poll(interval: number | (() => number), ask: () => Promise<unknown>): Promise<void> {
    for (let more = true; more && !this.signal.aborted; ) {
      let wake = () => {};
      const woken = new Promise<void>((resolve) => {
        wake = resolve;
      });
      this.#wakers.push(wake);
      try {
        if (!document.hidden) {
          more = (await ask()) !== false;
          this.#troubles.delete(ask);
        }
      } catch (error) {
        this.#troubles.set(ask, messageOf(error));
      }
      this.update();
      const intervalMs = typeof interval === "number" ? interval : interval();
      setTimeout(wake, this.#troubles.has(ask) ? Math.max(intervalMs, 1000) : intervalMs);
      await woken;
      this.#wakers = this.#wakers.filter((other) => other !== wake);
    }
  }

  /** Asks until there is an answer. */
  load(ask: () => Promise<unknown>): void {
    void this.poll(0, () => ask().then(() => false));
  }
}
