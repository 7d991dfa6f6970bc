import { base64Encode } from "@bufbuild/protobuf/wire";
import type { WebSocketAdapter } from "@heroiclabs/nakama-js";
import { TextAdapter } from "../client/adapter.js";
import { repeatable, verdict } from "../client/answers.js";
import { join } from "../client/client.js";
import { failure, Shutdown } from "../client/errors.js";
import { Line } from "../client/line.js";
import type { Match } from "../client/match.js";
import { basic, callAt, type Node } from "../client/nodes.js";
import { wholeNumber } from "../client/options.js";
import { gather, replayPages } from "../client/replay.js";
import { rpc } from "../client/rpc.js";
import { Server } from "../client/server.js";
import { sessionOf } from "../client/session.js";
import { sleep } from "../client/timers.js";
import { Judging, type NewReferee, playOut } from "./judging.js";

/** How often a worker asks a node that had no job for it. */
const jobPollMs = 250;
/** How often each match is played on, and for how long at most, so that one that is catching up holds up no other. */
const updateMs = 50;
const sliceMs = 20;

/** Describes a worker that judges the matches whose config names its referee. Any number can serve the same nodes. */
export interface WorkerOptions {
  /** Every node's address, such as `http://127.0.0.1:7350`, since each gives out the jobs of its own matches. */
  nodes: readonly string[];
  /** Nakama's runtime.http_key. */
  httpKey: string;
  /** The matches' `referee`. */
  name: string;
  /** The matches' `version`. The worker is given no others, so change it whenever the game's rules change. */
  version?: string;
  newReferee: NewReferee;
  /** How many matches it judges at once; 200 by default. */
  maxMatches?: number;
  /** Hears of each match that it fails and each node that it loses. The default is `console.error`. */
  onError?: (error: Error) => void;
  /** As in `ClientOptions`. */
  adapter?: () => WebSocketAdapter;
}

interface Job {
  match_id: string;
  key: string;
  token: string;
  /** The token of a match that has ended unjudged, which has no `match_id`. */
  replay?: string;
}

/**
 * Takes jobs until the signal aborts, and then resolves. Its matches pass to other workers.
 * It rejects if a node refuses its requests, as for a wrong key.
 */
export async function runWorker(options: WorkerOptions, signal?: AbortSignal): Promise<void> {
  if (options.nodes.length === 0) throw new TypeError("no server: give at least one address in nodes");
  const nodes = options.nodes.map(parseAddress);
  const stopping = new AbortController();
  const worker = new Worker(options, signal ? AbortSignal.any([signal, stopping.signal]) : stopping.signal);
  try {
    await Promise.all([worker.play(), ...nodes.map((node) => worker.serve(node))]);
  } finally {
    stopping.abort();
  }
}

function parseAddress(address: string): Node {
  const url = new URL(address.includes("://") ? address : `http://${address.trim()}`);
  const useSSL = url.protocol === "https:";
  return { host: url.hostname, port: url.port || (useSSL ? "443" : "80"), useSSL };
}

class Worker {
  readonly #matches = new Map<Match, Judging>();
  readonly #onError: (error: Error) => void;
  /** Places that no match has, and that no request for one has claimed. */
  #free: number;

  constructor(
    private readonly options: WorkerOptions,
    private readonly signal: AbortSignal,
  ) {
    this.#free = wholeNumber("maxMatches", options.maxMatches ?? 200, 1);
    this.#onError = options.onError ?? console.error;
  }

  async serve(node: Node): Promise<void> {
    const { signal, options } = this;
    const request = rpc("douki_referee", { name: options.name, version: options.version, replays: true });
    for (let wasReachable = true; !signal.aborted; ) {
      let job: Partial<Job> | undefined;
      if (this.#free > 0) {
        this.#free--;
        try {
          job = (await callAt(node, basic(options.httpKey), request, signal)) as Partial<Job> | undefined;
          wasReachable = true;
        } catch (error) {
          if (repeatable(error) === verdict.final) throw error;
          if (wasReachable && !signal.aborted)
            this.#onError(failure("disconnected", `asking ${node.host} for a job`, error));
          wasReachable = false;
        }
        if (!job?.token) this.#free++;
      }
      if (job?.token) void this.#take(node, job as Job);
      else await sleep(jobPollMs, signal);
    }
  }

  async #take(node: Node, job: Job): Promise<void> {
    const line = new Line({ snapshot: true, reconnectForMs: 0 }, "referee");
    try {
      const host = { ...node, serverkey: "", autoRefreshSession: false };
      const server = new Server(
        [host],
        sessionOf(job.token),
        this.options.adapter ?? (() => new TextAdapter()),
      );
      if (job.replay) {
        await this.#judgeReplay(node, server, job);
        return this.#finish(job.key, undefined);
      }
      const match = await join(server, line, job.match_id);
      this.signal.throwIfAborted();
      this.#matches.set(match, new Judging(match, this.options.newReferee));
    } catch (error) {
      line.close();
      this.#finish(job.key, error);
    }
  }

  async #judgeReplay(node: Node, server: Server, { key, replay: token }: Job): Promise<void> {
    const { signal, options } = this;
    const game = playOut(
      await gather(replayPages(server, { key, token, form: "turns" }, signal)),
      options.newReferee,
    );
    const result = game.result();
    const answer = result ? { key, result: base64Encode(result), places: game.places?.() } : { key };
    await callAt(node, basic(options.httpKey), rpc("douki_verdict", answer), signal);
  }

  async play(): Promise<void> {
    while (!this.signal.aborted) {
      let busy = false;
      for (const [match, judging] of this.#matches) {
        try {
          busy = this.#playOn(match, judging) || busy;
        } catch (error) {
          this.#drop(match, error);
        }
      }
      await sleep(busy ? 0 : updateMs, this.signal);
    }
    for (const match of this.#matches.keys()) match.close();
  }

  /** Says whether the match has more waiting. */
  #playOn(match: Match, judging: Judging): boolean {
    const now = performance.now();
    judging.update(now);
    for (let event = match.poll(); event; event = match.poll()) {
      if (event.type === "status" && event.state === "closed") this.#drop(match, event.error);
      else judging.handle(event, now);
      if (performance.now() - now >= sliceMs) return true;
    }
    return false;
  }

  #drop(match: Match, error: unknown): void {
    match.close();
    this.#matches.delete(match);
    this.#finish(match.welcome.key, error);
  }

  /** After a shutdown, the node that resumes the match gives the job out again. */
  #finish(key: string, error: unknown): void {
    this.#free++;
    if (error === undefined || error instanceof Shutdown || this.signal.aborted) return;
    this.#onError(failure("closed", `judging match ${key}`, error));
  }
}
