/** Turns keys, a mouse and touch into directions and swings. */
export function watchControls(canvas: HTMLCanvasElement, steer: (x: number, y: number) => void, attack: () => void) {
  const held = new Set<string>();
  const isHeld = (...codes: string[]) => Number(codes.some((code) => held.has(code)));
  const followKeys = () =>
    steer(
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
  canvas.addEventListener("pointermove", ({ buttons, x, y }) => buttons && steer(x - innerWidth / 2, y - innerHeight / 2));
  addEventListener("pointerup", followKeys);
}
