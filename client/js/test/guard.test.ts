import { spawnSync } from "node:child_process";
import { buildSync } from "esbuild";
import { expect, test } from "vitest";

function run(code: string) {
  const contents = `import { endIfHung } from "../src/node/guard.ts"; endIfHung(150); ${code}`;
  const stdin = { contents, resolveDir: import.meta.dirname };
  const { outputFiles } = buildSync({ stdin, bundle: true, platform: "node", write: false });
  return spawnSync(process.execPath, { input: outputFiles[0]?.text, encoding: "utf8", timeout: 50_000 });
}

test("a worker that loops after an await ends itself", { timeout: 60_000 }, () => {
  const { signal, stderr } = run("Promise.resolve().then(() => { for (;;); });");
  expect(signal).toBe("SIGKILL");
  expect(stderr).toContain("does not return");
});

test("one that waits lives on", { timeout: 60_000 }, () => {
  expect(run("setTimeout(() => console.log('alive'), 2000);").stdout).toBe("alive\n");
});
