// Runs the JavaScript half of Unity's web build in a browser, for a C# half that is a child process.
// internal/dev/e2e/unity_test.go gives it a server's address, the library that carries the C# half's calls, and that half's command.
import { deepEqual } from "node:assert";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { createInterface } from "node:readline";
import { complaints, open, run } from "../../playground/test/browser.mjs";

const [library, command, ...words] = process.argv.slice(3);
const jslib = readFileSync(new URL("../../../csharp/WebGL/Douki.jslib", import.meta.url), "utf8");

/** As much of Emscripten as the library uses. It runs in the page. */
function emscripten() {
  const blocks = new Map();
  const heap = new Uint8Array(1 << 22);
  let top = 8;
  function malloc(size) {
    if (blocks.size === 0) top = 8;
    blocks.set(top, size);
    top += size;
    return top - size;
  }
  function pointerTo(hex) {
    const bytes = (hex.match(/../g) ?? []).map((pair) => Number.parseInt(pair, 16));
    const pointer = malloc(bytes.length + 1);
    heap.set(bytes, pointer);
    return pointer;
  }
  function setHidden(hidden) {
    Object.defineProperty(document, "hidden", { value: hidden, configurable: true });
    document.dispatchEvent(new Event("visibilitychange"));
  }
  Object.assign(window, {
    HEAPU8: heap,
    _malloc: malloc,
    _free: (pointer) => blocks.delete(pointer),
    UTF8ToString: (pointer) => new TextDecoder().decode(heap.subarray(pointer, heap.indexOf(0, pointer))),
    LibraryManager: {},
    autoAddDeps() {},
    mergeInto(_, members) {
      for (const [name, member] of Object.entries(members)) window[name.replace("$", "")] = member;
    },
    callCSharp: (id, kind, pointer, count) =>
      window.toChild(id, kind, [...heap.subarray(pointer, pointer + count)]),
    fromChild([name, ...values]) {
      const numbers = values.map((value) => (typeof value === "string" ? pointerTo(value) : value));
      window[name](...numbers);
      for (const [i, value] of values.entries()) if (typeof value === "string") blocks.delete(numbers[i]);
    },
    // A browser without a screen has no tabs to change between.
    hide: () => setHidden(true),
    show: () => setHidden(false),
    online: () => window.dispatchEvent(new Event("online")),
    leaks: () => ({ blocks: blocks.size, jobs: Object.keys(window.douki.jobs) }),
  });
}

// The game's page has another origin than Nakama, as in production.
const site = createServer((_, response) => response.end("<!doctype html>")).listen(0, "127.0.0.1");
await once(site, "listening");
site.unref();

await run({
  async "the C# half plays through the page"() {
    const page = await open(`http://127.0.0.1:${site.address().port}/`);
    await page.evaluate(emscripten);
    await page.addScriptTag({
      content: jslib.replace("{{{ makeDynCall('viiii', 'callback') }}}", "callCSharp"),
    });
    const child = spawn(command, words, {
      stdio: ["pipe", "pipe", "inherit"],
      env: { ...process.env, LD_PRELOAD: library },
    });
    const exit = once(child, "exit");
    child.stdin.on("error", () => {}); // News may come after it has ended.
    await page.exposeFunction("toChild", (id, kind, bytes) => {
      child.stdin.write(
        Buffer.concat([Buffer.from(Int32Array.of(id, kind, bytes.length).buffer), Buffer.from(bytes)]),
      );
    });
    const calls = [];
    for await (const line of createInterface(child.stdout)) calls.push(page.evaluate(`fromChild(${line})`));
    await Promise.all(calls);
    deepEqual(await exit, [0, null]);
    deepEqual(await page.evaluate("leaks()"), { blocks: 0, jobs: [] });
    deepEqual(
      complaints.filter((text) => !text.startsWith("Failed to load resource")),
      [],
    );
  },
});
