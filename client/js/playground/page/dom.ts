// The page's elements. Text only ever goes in through textContent, so a name can never become markup.

const maxLogLines = 50;

export function element<T extends HTMLElement>(id: string, type: new () => T): T {
  const found = document.getElementById(id);
  if (!(found instanceof type)) throw new Error(`the page has no ${type.name} with the id ${id}`);
  return found;
}

export function make<K extends keyof HTMLElementTagNameMap>(tag: K, text: string): HTMLElementTagNameMap[K] {
  const made = document.createElement(tag);
  made.textContent = text;
  return made;
}

export function show(id: string, text: string | number): void {
  const target = element(id, HTMLElement);
  if (target.textContent !== String(text)) target.textContent = String(text);
}

/** Fills a list, and leaves it alone if nothing has changed. */
export function showChips(id: string, wanted: readonly { text: string; colour: string }[]): void {
  const list = element(id, HTMLElement);
  const chips = wanted.map(({ text, colour }) => {
    const chip = make("li", text);
    chip.style.color = colour;
    return chip;
  });
  const same =
    chips.length === list.children.length &&
    chips.every((chip, i) => chip.isEqualNode(list.children.item(i)));
  if (!same) list.replaceChildren(...chips);
}

export function reveal(id: string, visible: boolean): void {
  element(id, HTMLElement).hidden = !visible;
}

export function onClick(id: string, act: () => void, signal?: AbortSignal): void {
  element(id, HTMLElement).addEventListener("click", act, { signal });
}

export function isOn(id: "interpolation" | "buffer" | "prediction" | "rollback" | "webtransport"): boolean {
  return element(id, HTMLInputElement).checked;
}

export function milliseconds(id: "delay" | "jitter"): number {
  return element(id, HTMLInputElement).valueAsNumber;
}

/** Adds a line at the top of the log. */
export function log(text: string, tone: "good" | "bad" | "plain" = "plain"): void {
  const lines = element("log", HTMLOListElement);
  lines.prepend(Object.assign(make("li", text), { className: tone }));
  lines.children[maxLogLines]?.remove();
}
