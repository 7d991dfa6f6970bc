// The referee. Its arguments are the addresses of the nodes.
import { runWorker } from "douki";
import { WebSocket } from "ws";
import { Duel } from "./duel.js";
import { version } from "./version.js";

Object.assign(globalThis, { WebSocket }); // Node 22 has its own.

await runWorker({
  nodes: process.argv.slice(2),
  httpKey: process.env.NAKAMA_HTTP_KEY ?? "defaulthttpkey",
  name: "duel",
  version,
  newReferee: (start) => new Duel(start),
});
