interface Loop {
  update(now: number): void;
  draw(now: number): void;
}

interface TrustedTypes {
  createPolicy(
    name: string,
    rules: { createScriptURL(): string },
  ): { createScriptURL(input: string): string };
}

/** Updates and draws on every frame, and goes on updating while the tab is hidden. */
export function startLoop({ update, draw }: Loop): void {
  new Worker(heartbeatAddress()).addEventListener("message", () => update(performance.now()));
  requestAnimationFrame(function frame() {
    requestAnimationFrame(frame);
    const now = performance.now();
    update(now);
    draw(now);
  });
}

/** The page's Content-Security-Policy accepts a script's address only from a named policy. */
function heartbeatAddress(): string {
  const address = "heartbeat.js";
  const { trustedTypes } = globalThis as { trustedTypes?: TrustedTypes };
  return (
    trustedTypes?.createPolicy("heartbeat", { createScriptURL: () => address }).createScriptURL("") ?? address
  );
}
