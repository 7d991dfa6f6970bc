import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { pathToFileURL } from "node:url";
import type { Definition } from "../rules/rules.js";
import type { File } from "../rules/worker_pb.js";

const mapFile = /^[^.].*\.(tmx|tmj|tsx|tsj|tx|tj|json|xml)$/i;

/** Gives a game's presets and maps. */
export function filesOf(folder: string): File[] {
  const maps = path.join(folder, "maps");
  const all = fs.existsSync(maps) ? fs.readdirSync(maps, { recursive: true, encoding: "utf8" }) : [];
  const wanted = all.filter((file) => mapFile.test(path.basename(file)));
  return ["presets.yml", ...wanted.map((file) => `maps/${file.replaceAll(path.sep, "/")}`)]
    .filter(
      (file) =>
        file === "presets.yml" || fs.statSync(path.join(folder, file), { throwIfNoEntry: false })?.isFile(),
    )
    .map((file) => ({ path: file, data: fs.readFileSync(path.join(folder, file)) }));
}

function manifestOf(folder: string): { name?: string; dependencies?: object } {
  const file = path.join(folder, "package.json");
  return fs.existsSync(file) ? JSON.parse(new TextDecoder().decode(fs.readFileSync(file))) : {};
}

export function nameOf(folder: string): string {
  return process.env.DOUKI_GAME || manifestOf(folder).name || path.basename(path.resolve(folder));
}

/** Compiles a folder's rules.ts and runs it. Its stacks have the game's own files and lines. */
export async function loadRules(folder: string): Promise<{ definition: Definition; code: Uint8Array }> {
  const { build } = await import("esbuild");
  // Packages are found from the file that imports them, so the bundle must lie within the game's folder.
  const cache = path.resolve(folder, "node_modules", ".cache");
  const outfile = path.join(cache, `douki-rules-${process.pid}-${Date.now()}.mjs`);
  const { outputFiles } = await build({
    absWorkingDir: path.resolve(folder),
    entryPoints: ["rules.ts"],
    outfile,
    bundle: true,
    packages: "external",
    format: "esm",
    platform: "node",
    target: "node20",
    sourcemap: "inline",
    logLevel: "silent",
    write: false,
  });
  const text = outputFiles[0]?.text ?? "";
  process.setSourceMapsEnabled(true);
  fs.mkdirSync(cache, { recursive: true });
  fs.writeFileSync(outfile, text);
  const { default: definition } = await import(pathToFileURL(outfile).href).finally(() => fs.rmSync(outfile));
  if (!definition?.descriptor)
    throw new TypeError("rules.ts must end in `export default defineRules({ … })`");
  const code = createHash("sha256")
    .update(text.slice(0, text.lastIndexOf("//# sourceMappingURL=")))
    .update(JSON.stringify(manifestOf(folder).dependencies ?? {}));
  return { definition, code: code.digest() };
}
