import type { smooth } from "douki";

/** A direction of this length means full speed. */
const full = 1000;

/** Turns keys, a mouse and touch into directions and swings. */
export class Controls {
  direction: smooth.Point = { x: 0, y: 0 };

  constructor(canvas: HTMLCanvasElement, steer: (direction: smooth.Point) => void, attack: () => void) {
    const held = new Set<string>();
    const head = (x: number, y: number) => {
      // In sixteenths of a turn, so that a drag takes few messages.
      const angle = (Math.round((Math.atan2(y, x) * 8) / Math.PI) * Math.PI) / 8;
      const length = x || y ? full : 0;
      const next = { x: Math.round(length * Math.cos(angle)), y: Math.round(length * Math.sin(angle)) };
      if (next.x === this.direction.x && next.y === this.direction.y) return;
      this.direction = next;
      steer(next);
    };
    const isHeld = (...codes: string[]) => Number(codes.some((code) => held.has(code)));
    const followKeys = () =>
      head(
        isHeld("KeyD", "ArrowRight") - isHeld("KeyA", "ArrowLeft"),
        isHeld("KeyS", "ArrowDown") - isHeld("KeyW", "ArrowUp"),
      );

    addEventListener("keydown", ({ code }) => {
      if (code === "Space") attack();
      held.add(code);
      followKeys();
    });
    addEventListener("keyup", ({ code }) => {
      held.delete(code);
      followKeys();
    });
    addEventListener("blur", () => {
      held.clear();
      followKeys();
    });
    canvas.addEventListener("pointerdown", attack);
    canvas.addEventListener("pointermove", ({ buttons, x, y }) => buttons && head(x - innerWidth / 2, y - innerHeight / 2));
    addEventListener("pointerup", followKeys);
  }
}
