// Views are described afresh with each answer, and patched into the page, so that focus and selection stay where they are.
// A string only ever becomes a text node, so a name can never become markup.

type Value = string | number | boolean | undefined | ((event: never) => void);

export interface Tag {
  readonly name: string;
  /** Attributes, handlers such as `onclick`, the `value` of a field, and a `key` that follows an item of a list. */
  readonly props: Readonly<Record<string, Value>>;
  readonly children: readonly Content[];
}

/** An Element is put in as it is. */
export type Content = Tag | Element | string | number | false | undefined | readonly Content[];

const svgNames = new Set(["svg", "path", "rect", "line", "circle"]);
const described = new WeakMap<Node, Tag>();

/** The name may have classes after it, as in "td.number". */
export function h(name: string, props: Tag["props"] = {}, ...children: Content[]): Tag {
  const [tag = "", ...classes] = name.split(".");
  return {
    name: tag,
    props: { ...props, class: [...classes, props.class || ""].join(" ").trim() || undefined },
    children,
  };
}

export function element<T extends HTMLElement>(id: string, type: new () => T): T {
  const found = document.getElementById(id);
  if (!(found instanceof type)) throw new Error(`the page has no ${type.name} with the id ${id}`);
  return found;
}

export function render(parent: Element, content: Content): void {
  const focused = document.activeElement;
  patchChildren(parent, content);
  // Moving a row takes the focus from it.
  if (focused instanceof HTMLElement && focused.isConnected && focused !== document.activeElement)
    focused.focus({ preventScroll: true });
}

function identity(tag: Tag | undefined): string {
  return tag ? `${tag.name} ${tag.props.key ?? tag.props.id ?? ""}` : "text";
}

function flatten(content: Content): (Tag | Element | string)[] {
  if (Array.isArray(content)) return content.flatMap(flatten);
  if (content === false || content === undefined) return [];
  return [typeof content === "number" ? String(content) : (content as Tag | Element | string)];
}

function patchChildren(parent: Element, content: Content): void {
  const spare = new Map<string, Node[]>();
  for (const node of parent.childNodes) {
    if (!(node instanceof Text) && !described.has(node)) continue;
    const id = identity(described.get(node));
    spare.set(id, [...(spare.get(id) ?? []), node]);
  }
  const wanted = flatten(content).map((child) => {
    if (child instanceof Element) return child;
    if (typeof child !== "string") return patch(spare.get(identity(child))?.shift() as Element, child);
    const text = spare.get("text")?.shift() ?? new Text();
    if (text.nodeValue !== child) text.nodeValue = child;
    return text;
  });
  const kept = new Set(wanted);
  for (const node of [...parent.childNodes]) if (!kept.has(node)) node.remove();
  for (const [i, node] of wanted.entries())
    if (parent.childNodes[i] !== node) parent.insertBefore(node, parent.childNodes[i] ?? null);
}

function patch(old: Element | undefined, tag: Tag): Element {
  const space = svgNames.has(tag.name) ? "http://www.w3.org/2000/svg" : "http://www.w3.org/1999/xhtml";
  const node = old ?? document.createElementNS(space, tag.name);
  const before = described.get(node)?.props ?? {};
  described.set(node, tag);
  patchChildren(node, tag.children); // First, since a select's value needs its options.
  for (const name of Object.keys({ ...before, ...tag.props })) {
    const value = tag.props[name];
    if (name === "key" || value === before[name]) continue;
    if (name.startsWith("on") || name === "value") Reflect.set(node, name, value ?? null);
    else if (value === undefined || (value === false && !name.startsWith("aria-")))
      node.removeAttribute(name);
    else node.setAttribute(name, String(value));
  }
  return node;
}
