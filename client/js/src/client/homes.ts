import type { Node } from "./nodes.js";

/** How many matches' addresses are remembered. */
const maxHomes = 64;

/** A match's own node, and whether that is another than the one which named it. */
export interface Home {
  readonly node: Node;
  readonly elsewhere: boolean;
}

/** Where the server said that its latest matches run. */
export class Homes {
  readonly #byMatch = new Map<string, Home>();

  /** It ignores what is not an address. React Native's URL cannot take one apart. */
  note(matchId: string, address: unknown, elsewhere: boolean): void {
    const [, secure, host, port] = /^http(s?):\/\/([^/?#@]+?)(?::(\d+))?$/.exec(String(address)) ?? [];
    if (!host) return;
    this.#byMatch.delete(matchId);
    this.#byMatch.set(matchId, {
      node: { host, port: port ?? (secure ? "443" : "80"), useSSL: !!secure },
      elsewhere,
    });
    for (const oldest of this.#byMatch.keys())
      if (this.#byMatch.size > maxHomes) this.#byMatch.delete(oldest);
  }

  of(matchId: string | undefined): Home | undefined {
    return this.#byMatch.get(matchId ?? "");
  }
}
