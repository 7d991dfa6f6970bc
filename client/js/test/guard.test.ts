import { spawnSync } from "node:child_process";
import { buildSync } from "esbuild";
import { expect, test } from "vitest";

function run(code: string, endAfterMs = 1500) {
  const contents = `import { Guard } from "../src/node/guard.ts"; const guard = new Guard(${endAfterMs}); ${code}`;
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
  expect(run("setTimeout(() => console.log('alive'), 2500);").stdout).toBe("alive\n");
});

test("stretches that never return are broken off one after another, and all else goes on", {
  timeout: 60_000,
}, () => {
  const { stdout, stderr, status } = run(
    `const alive = setInterval(() => {}, 100);
    const spin = () => { try { for (;;); } finally { console.log("finally"); } };
    const wait = () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);
    const timer = new Promise((resolve) => setTimeout(resolve, 500, "timer"));
    const throws = () => { throw "thrown"; };
    Promise.all([...[spin, spin, () => {}, throws, wait].map((run) => guard.run(run).catch(String)), timer]).then((outcomes) => {
      console.log(outcomes.join().replaceAll(/^(stalled|spun),(stalled|spun)/g, "broken,broken"));
      clearInterval(alive);
    });`,
    5000,
  );
  expect({ stdout, stderr, status }).toEqual({
    stdout: "broken,broken,returned,thrown,stalled,timer\n",
    stderr: "",
    status: 0,
  });
});

test("the caller of one that is broken off hears of it before the next runs", { timeout: 60_000 }, () => {
  const { stdout } = run(
    `const alive = setInterval(() => {}, 100);
    for (const name of "ab") {
      guard.run(() => { for (;;); }).then(() => console.log(name, "heard"));
      guard.run(() => console.log(name, "ran")).then(() => name === "b" && clearInterval(alive));
    }`,
    5000,
  );
  expect(stdout).toBe("a heard\na ran\nb heard\nb ran\n");
});
