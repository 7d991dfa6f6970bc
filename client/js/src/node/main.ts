import inspector from "node:inspector";
import net from "node:net";
import { isatty } from "node:tty";
import { parseArgs } from "node:util";
import { filesOf, loadRules, nameOf } from "./folder.js";
import { Guard } from "./guard.js";
import { Rejection, serve } from "./serve.js";

const usage = `Usage: douki-worker [--version] [FOLDER]

Runs the rules of a game's folder for the nodes in DOUKI_SERVER, with the key in DOUKI_HTTP_KEY.
With --version it only registers the game, and prints its name and its version.`;

const debuggerRetryMs = 200;
const hungMs = 5000;

/** Is the command douki-worker, and gives its exit code. */
export async function main(args: string[]): Promise<number> {
  try {
    const options = { version: { type: "boolean" }, help: { type: "boolean" } } as const;
    const { values, positionals } = parseArgs({ args, options, allowPositionals: true });
    if (values.help) console.log(usage);
    else await run(positionals[0] ?? ".", values.version ?? false);
    return 0;
  } catch (error) {
    // The compiler's message has the file and the line, and its stack is its own.
    console.error(error instanceof Rejection || "errors" in Object(error) ? (error as Error).message : error);
    return 1;
  }
}

async function run(folder: string, onlyVersion: boolean): Promise<void> {
  const { DOUKI_SERVER, DOUKI_HTTP_KEY, DOUKI_INSPECT } = process.env;
  const { definition, code } = await loadRules(folder);
  const hello = { game: nameOf(folder), files: filesOf(folder), code };
  const nodes = (DOUKI_SERVER?.trim() || "http://127.0.0.1:7350").split(/[,\s]+/).filter(Boolean);
  const stopping = new AbortController();
  for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => stopping.abort());
  // A promise that the rules forgot must not cost every match its worker.
  process.on("unhandledRejection", (error) => console.error(error));
  if (DOUKI_INSPECT && !onlyVersion) openDebugger(Number(DOUKI_INSPECT));
  const guard = new Guard(DOUKI_INSPECT ? Number.POSITIVE_INFINITY : hungMs);
  const onServing = (version: string, node: string) => {
    console.log(onlyVersion ? `${hello.game} ${version}` : `Serving ${hello.game} ${version} at ${node}`);
    if (onlyVersion) stopping.abort();
  };
  const httpKey = DOUKI_HTTP_KEY || "defaulthttpkey";
  await serve(
    {
      definition,
      hello,
      httpKey,
      guard,
      nodes: onlyVersion ? nodes.slice(0, 1) : nodes,
      onServing,
      onError: console.error,
    },
    stopping.signal,
  );
}

/** The worker that this one replaces still has the port, for a moment. A line of input from `douki dev` makes it let go. */
function openDebugger(port: number): void {
  let isWanted = true;
  const open = () => {
    if (!isWanted) return;
    const probe = net.createServer().unref();
    probe.on("error", () => setTimeout(open, debuggerRetryMs).unref());
    probe.listen(port, "127.0.0.1", () => probe.close(() => isWanted && inspector.open(port)));
  };
  open();
  if (isatty(0)) return;
  process.stdin.once("data", () => {
    isWanted = false;
    inspector.close();
  });
  process.stdin.unref?.(); // Only a pipe has that.
}
