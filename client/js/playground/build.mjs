import { bundle } from "../bundle.mjs";

const insideNakama = ["base64-arraybuffer", "js-base64", "whatwg-fetch"];

await bundle("playground", ["main.ts", "heartbeat.ts"], insideNakama);
