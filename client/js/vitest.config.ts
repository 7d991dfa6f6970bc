import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";

const source = (file: string) => fileURLToPath(new URL(`src/${file}`, import.meta.url));

export default defineConfig({
  resolve: { alias: { "douki/test": source("node/room.ts"), douki: source("index.ts") } },
  test: { globalSetup: "test/command.ts", testTimeout: 30_000 },
});
