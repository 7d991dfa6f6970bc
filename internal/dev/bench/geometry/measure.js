// measure.js KIT paths|bodies douki|rival: times one side in a process of its own, and prints a list of results.
// KIT is a bundle of the TypeScript client. The terrains come on standard input.
import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import * as bodies from "./bodies.js";
import * as paths from "./paths.js";

const [bundle, trial, side] = process.argv.slice(2);
const kit = await import(pathToFileURL(bundle));

/** The microseconds of CPU for one call, after as long again to warm up. Collecting garbage on other threads counts. */
function time(work) {
  let each = 0;
  for (let pass = 0; pass < 2; pass++) {
    const before = process.cpuUsage();
    let calls = 0;
    for (let used = 0; used < 1e6; each = used / calls) {
      calls += work();
      const { user, system } = process.cpuUsage(before);
      used = user + system;
    }
  }
  return each;
}

const results = await { paths, bodies }[trial].measure(side, kit, time, JSON.parse(readFileSync(0, "utf8")));
console.log(JSON.stringify(results));
