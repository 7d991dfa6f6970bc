import type { smooth } from "douki";
import type { Surface } from "../../drawing/surface.js";

const directions: Record<string, smooth.Point> = {
  KeyW: { x: 0, y: -1 },
  KeyA: { x: -1, y: 0 },
  KeyS: { x: 0, y: 1 },
  KeyD: { x: 1, y: 0 },
  ArrowUp: { x: 0, y: -1 },
  ArrowLeft: { x: -1, y: 0 },
  ArrowDown: { x: 0, y: 1 },
  ArrowRight: { x: 1, y: 0 },
};

/** Whether hints should name keys. A phone has none. */
export const hasKeys = () => !matchMedia("(pointer: coarse), (max-width: 600px)").matches;

/** Follows WASD and the arrow keys until the signal, and gives the direction that they add up to. */
export function watchKeys(signal: AbortSignal): () => smooth.Point {
  const held = new Map<string, smooth.Point>();
  const press = (event: KeyboardEvent) => {
    const direction = directions[event.code];
    if (!direction || event.ctrlKey || event.metaKey || event.altKey || isForControl(event)) return;
    event.preventDefault();
    held.set(event.code, direction);
  };
  addEventListener("keydown", press, { signal });
  addEventListener("keyup", (event) => held.delete(event.code), { signal });
  addEventListener("blur", () => held.clear(), { signal });
  return () => [...held.values()].reduce((a, b) => ({ x: a.x + b.x, y: a.y + b.y }), { x: 0, y: 0 });
}

/** Text fields keep all their keys, and sliders their arrows. */
function isForControl({ target, code }: KeyboardEvent): boolean {
  if (!(target instanceof HTMLInputElement)) return false;
  return target.type === "text" || (target.type === "range" && code.startsWith("Arrow"));
}

/** Reports where a mouse, pen or finger comes down on a surface, and then where it is dragged. */
export function watchPointer(
  surface: Surface,
  signal: AbortSignal,
  point: (at: smooth.Point, dragged: boolean) => void,
): void {
  const { canvas } = surface;
  canvas.addEventListener("pointerdown", (event) => point(surface.locate(event), false), { signal });
  canvas.addEventListener("pointermove", (event) => event.buttons && point(surface.locate(event), true), {
    signal,
  });
}
