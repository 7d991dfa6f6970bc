import { base64Decode, base64Encode } from "@bufbuild/protobuf/wire";
import type { Init } from "../declared/index.js";
import { hooksOf, perform, present, synchronous } from "./calls.js";
import { type Answered, type Given, readToWorker, writeResults } from "./exchanges.js";
import type { Game } from "./game.js";
import type { Match } from "./match.js";
import { kindOf, Mirror, typeOf, wellFormed, whole } from "./mirror.js";
import { Nakama } from "./nakama.js";
import type { Definition } from "./rules.js";
import {
  type Call,
  type Exchange,
  FromWorker,
  type Hello,
  Hook,
  type Request,
  type Response,
  type Welcome,
} from "./worker_pb.js";

/** How a stretch of the rules ended. One that was broken off had either kept the processor busy, or not. */
export type Outcome = "returned" | "spun" | "stalled";

export interface SessionOptions {
  readonly definition: Definition;
  readonly hello: Pick<Hello, "game" | "files" | "code">;
  send(message: Uint8Array): void;
  onWelcome(welcome: Welcome): void;
  /** Hears of the errors of the rules, which the server logs too, and of its notices. */
  onError?(error: unknown): void;
  /** Runs the rules, and breaks them off if they take too long. */
  guard?: { run(run: () => void): Promise<Outcome> };
  /** Takes the place of the server's Nakama. */
  nakama?: Nakama["call"] | undefined;
}

/** A call that has run for less than this was not the one that held the worker up. */
const stuckMs = 500;
/** After an error in a tick, `onError` hears of no other for this long. The same one would come on every tick. */
const quietMs = 10_000;

/** A worker's side of one connection, whatever carries it. docs/workers.md describes the messages. */
export class Session {
  readonly mirrors = new Map<number, Mirror>();
  /** What the next `TEST` call runs. */
  test: ((m: Match<Game>) => void) | undefined;
  /** How many of the server's messages and requests have no answer yet. */
  working = 0;

  readonly #options: SessionOptions;
  readonly #nakama: Nakama;
  readonly #waiting = new Map<number, (response: Response) => void>();
  /** Matches whose last exchange was broken off. */
  readonly #stalled = new Set<number>();
  #received = Promise.resolve();
  #lastRequest = 0;
  #callBegan = 0;
  #quietUntil = 0;
  #lost: string | undefined;

  constructor(options: SessionOptions) {
    const { definition, hello } = options;
    this.#options = options;
    this.#nakama = new Nakama(options.nakama ?? ((method, ...args) => this.ask("nakama", { method, args })));
    this.#send({
      hello: { ...hello, schema: base64Decode(definition.descriptor), hooks: hooksOf(definition) },
    });
  }

  /** Takes a message from the server, once it has taken those before. */
  receive(data: Uint8Array): Promise<void> {
    this.working++;
    this.#received = this.#received.then(() => this.#handle(data)).finally(() => this.working--);
    return this.#received;
  }

  async #handle(data: Uint8Array): Promise<void> {
    const { welcome, exchanges, requests, responses, forget, notices } = readToWorker(data);
    if (welcome) this.#options.onWelcome(welcome);
    if (exchanges.length > 0) this.#options.send(writeResults(await this.#answerAll(exchanges)));
    for (const notice of notices) this.#options.onError?.(notice);
    for (const request of requests) void this.#respond(request);
    for (const response of responses) this.#waiting.get(response.id)?.(response);
    for (const match of forget) {
      this.mirrors.delete(match);
      this.#stalled.delete(match);
    }
  }

  ask<T>(name: string, body: unknown): Promise<T> {
    return new Promise((resolve, reject) => {
      if (this.#lost) throw new Error(this.#lost);
      const id = ++this.#lastRequest;
      this.#send({ requests: [{ id, name, json: JSON.stringify(body) }] });
      this.#waiting.set(id, ({ json, error }) => {
        this.#waiting.delete(id);
        if (error === undefined) resolve(JSON.parse(json));
        else reject(new Error(error));
      });
    });
  }

  /** Fails the requests that wait, and any that follow. */
  lose(error: string): void {
    this.#lost = error;
    for (const [id, answer] of this.#waiting) answer({ id, json: "", error });
  }

  #send(message: Init<FromWorker>): void {
    this.#options.send(FromWorker.encode(message));
  }

  #guard(run: () => void): Outcome | Promise<Outcome> {
    if (this.#options.guard) return this.#options.guard.run(run);
    run();
    return "returned";
  }

  async #answerAll(exchanges: Exchange[]): Promise<Answered[]> {
    const results: Answered[] = [];
    while (results.length < exchanges.length) {
      const outcome = await this.#guard(() => {
        for (const exchange of exchanges.slice(results.length)) {
          const result = { match: exchange.match, answers: [], dropped: true, wantsViews: false };
          results.push(result);
          this.#answer(exchange, result);
        }
      });
      const last = results.at(-1);
      if (outcome !== "returned" && last?.dropped)
        this.#breakOff(last, exchanges[results.length - 1], outcome);
    }
    return results;
  }

  /** The first stall may be the machine's, so that call is only sent again. */
  #breakOff(result: Answered, exchange: Exchange | undefined, outcome: Outcome): void {
    const call = exchange?.calls[result.answers.length];
    const isToBlame = outcome === "spun" || this.#stalled.has(result.match);
    this.mirrors.delete(result.match);
    this.#stalled.add(result.match);
    if (!call || !isToBlame || performance.now() - this.#callBegan < stuckMs) return;
    const hook = Object.entries(Hook)
      .find(([, hook]) => hook === call.hook)?.[0]
      .toLowerCase();
    const error = `${call.name || hook} ran for a second, and was broken off`;
    result.answers.push({ error, stuck: true });
    this.#options.onError?.(error);
  }

  #answer(exchange: Exchange, result: Answered): void {
    if (exchange.setup)
      this.mirrors.set(exchange.match, new Mirror(this.#options.definition, exchange.setup));
    const mirror = this.mirrors.get(exchange.match);
    if (!mirror) return;
    mirror.update(exchange);
    for (const call of exchange.calls) {
      this.#callBegan = performance.now();
      const answer = mirror.hasEnded ? {} : this.#call(mirror, call);
      if (mirror.wantsViews) {
        result.wantsViews = this.mirrors.delete(exchange.match);
        return;
      }
      result.answers.push(answer);
    }
    result.dropped = false;
    this.#stalled.delete(exchange.match);
  }

  #call(mirror: Mirror, call: Call): Given {
    let returned: unknown;
    try {
      const effects = mirror.attempt(() => {
        returned = synchronous(call.hook === Hook.TEST ? this.test?.(mirror.match) : perform(mirror, call));
      });
      return returned instanceof Uint8Array
        ? { effects, reply: returned }
        : { effects, allows: returned === true };
    } catch (error) {
      if (mirror.wantsViews) return {};
      const isRepeat = call.hook === Hook.TICK && performance.now() < this.#quietUntil;
      if (call.hook === Hook.TICK && !isRepeat) this.#quietUntil = performance.now() + quietMs;
      return this.#describe(error, isRepeat);
    }
  }

  /** A refusal is known by its name, since the rules may have their own copy of this package. */
  #describe(error: unknown, isRepeat = false): { refusal: string } | { error: string } {
    if (error instanceof Error && error.name === "Refusal") return { refusal: wellFormed(error.message) };
    if (!isRepeat) this.#options.onError?.(error);
    const { stack } = Object(error);
    return {
      error: wellFormed(typeof stack === "string" ? stack : `it threw a ${typeof error}: ${show(error)}`),
    };
  }

  async #respond({ id, name, json }: Request): Promise<void> {
    this.working++;
    let response: Init<Response>;
    try {
      let answer: Promise<unknown> | undefined;
      const outcome = await this.#guard(() => {
        answer = this.#take(name, JSON.parse(json));
        answer.catch(() => {}); // It may fail before it is awaited.
      });
      if (outcome !== "returned") throw new Error(`${name} ran for a second, and was broken off`);
      response = { id, json: JSON.stringify((await answer) ?? null) };
    } catch (error) {
      response = { id, ...this.#describe(error) };
    }
    this.#send({ responses: [response] });
    this.working--;
  }

  // biome-ignore lint/suspicious/noExplicitAny: each request has a body of its own.
  async #take(name: string, body: any): Promise<unknown> {
    const { rules, game } = this.#options.definition;
    switch (name) {
      case "admit": {
        const { user_id: userId, character: stored, tags, ...rest } = body;
        const character =
          stored === null ? undefined : typeOf(game.kinds[game.player]).decode(base64Decode(stored));
        const { at, value } =
          (await rules.admit?.({ ...rest, userId, character, tags: tags ?? {} }, this.#nakama)) ?? {};
        return { at: at && { x: whole(at.x), y: whole(at.y) }, value };
      }
      case "work": {
        const work = present(rules.work?.[body.name], `the work ${body.name}`);
        return { data: body.data, result: await work.run(this.#nakama, body.data as never) };
      }
      case "migrate": {
        const kind = body.match ? undefined : kindOf(game, body.kind);
        const [data, own] = [base64Decode(body.data ?? ""), base64Decode(body.private ?? "")];
        const old = { kind, plain: body.plain, version: body.version, data, private: own };
        const now = present(rules.migrate, "migrate")(old);
        return base64Encode(typeOf(kind === undefined ? game.match : game.kinds[kind]).encode(now as never));
      }
      case "ended":
        return rules.ended?.(body, this.#nakama);
    }
    throw new TypeError(`this worker does not know the request ${name}`);
  }
}

/** Not every value can be turned into text. */
function show(value: unknown): string {
  return typeof value === "object" || typeof value === "function"
    ? "throw an Error, which has a stack"
    : String(value);
}
