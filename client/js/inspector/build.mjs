import { bundle } from "../bundle.mjs";

await bundle("inspector", ["main.ts"]);
