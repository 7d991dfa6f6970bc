import { setTimeout as sleep } from "node:timers/promises";
import { WebSocket } from "ws";
import { runWorker } from "../referee/worker.js";
import { hooksOf } from "../rules/calls.js";
import type { Definition } from "../rules/rules.js";
import { Session } from "../rules/session.js";
import type { Hello, Welcome } from "../rules/worker_pb.js";
import type { Guard } from "./guard.js";

const retryMs = 250;
const handshakeMs = 5000;
/** A node pings every 20 s, so one that is silent for longer has gone without a word. */
const silenceMs = 60_000;
/** How long a worker that is stopping waits for what it has in hand. */
const drainMs = 8000;

export interface ServeOptions {
  readonly definition: Definition;
  readonly hello: Pick<Hello, "game" | "files" | "code">;
  /** Every node's address, such as `http://127.0.0.1:7350`. */
  readonly nodes: readonly string[];
  readonly httpKey: string;
  readonly guard: Guard;
  onServing(version: string, node: string): void;
  onError(error: unknown): void;
}

/** The server will never take this worker. */
export class Rejection extends Error {}

/** Runs a game's rules and its referee for every node, until the signal aborts. It rejects if a node refuses the game or the key. */
export async function serve(options: ServeOptions, signal: AbortSignal): Promise<void> {
  const { nodes, httpKey, definition, onError } = options;
  hooksOf(definition);
  let judging: Promise<unknown> | undefined;
  const onWelcome = ({ version, referees }: Welcome, node: string) => {
    const newReferee = definition.rules.referee;
    options.onServing(version, node);
    if (!newReferee || signal.aborted) return;
    Object.assign(globalThis, { WebSocket: globalThis.WebSocket ?? WebSocket }); // Node 20 has none.
    judging ??= Promise.all(
      referees.map((referee) => runWorker({ ...referee, nodes, httpKey, newReferee, onError }, signal)),
    ).catch(onError);
  };
  await Promise.all(
    nodes.map(async (node) => {
      for (let told = false; !signal.aborted; await sleep(retryMs)) {
        const { served, why } = await connect(options, node, (welcome) => onWelcome(welcome, node), signal);
        if (signal.aborted) return;
        if (served || !told) onError(`Waiting for ${node}: ${why}`);
        told = true;
      }
    }),
  );
  await judging;
}

function connect(
  { definition, hello, httpKey, guard, onError }: ServeOptions,
  node: string,
  onWelcome: (welcome: Welcome) => void,
  signal: AbortSignal,
): Promise<{ served: boolean; why: string }> {
  return new Promise((resolve, reject) => {
    const url = `${node.includes("://") ? node : `http://${node}`}`.replace(/\/*$/, "/douki/worker");
    const socket = new WebSocket(url.replace(/^http/, "ws"), {
      headers: { Authorization: `Bearer ${httpKey}` },
      handshakeTimeout: handshakeMs,
      maxPayload: 0,
      perMessageDeflate: false,
    });
    let [session, served, why] = [undefined as Session | undefined, false, "it closed the connection"];
    // After a breakpoint this fires before the pings that waited are read, so it looks twice.
    let silences = 0;
    const silence = setInterval(() => ++silences > 2 && socket.terminate(), silenceMs / 2);
    const stop = async () => {
      for (let waited = 0; session?.working && waited < drainMs; waited += retryMs) await sleep(retryMs);
      socket.close();
      setTimeout(() => socket.terminate(), handshakeMs).unref();
    };
    signal.addEventListener("abort", stop);
    socket.on("open", () => {
      session = new Session({
        definition,
        hello,
        guard,
        onError,
        send: (message) => socket.send(message),
        onWelcome(welcome) {
          served = !welcome.error;
          if (served) onWelcome(welcome);
          else reject(new Rejection(welcome.error));
        },
      });
    });
    socket.on("message", (data: Buffer) =>
      session?.receive(new Uint8Array(data.buffer, data.byteOffset, data.length)).catch(reject),
    );
    socket.on("ping", () => {
      silences = 0;
    });
    socket.on("unexpected-response", (_, { statusCode }) => {
      if (statusCode === 401) reject(new Rejection(`${node} has another HTTP key than DOUKI_HTTP_KEY`));
      why = `it answers with status ${statusCode}`;
      socket.terminate();
    });
    socket.on("error", (error: NodeJS.ErrnoException) => {
      why = error.code ?? why;
    });
    socket.on("close", () => {
      clearInterval(silence);
      signal.removeEventListener("abort", stop);
      session?.lose("the connection to the server was lost");
      resolve({ served, why });
    });
  });
}
