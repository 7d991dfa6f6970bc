import type { Client, Ref, wire } from "douki";
import { fetchRecording } from "./battle/recording.js";
import { ReplayViewer } from "./battle/viewer.js";
import { Bots } from "./bots.js";
import type { Lag } from "./net/lag.js";
import { signIn } from "./net/users.js";
import { element, isOn, log } from "./page/dom.js";
import { showProblem } from "./page/problem.js";
import { showFigures } from "./page/report.js";
import { Player } from "./player.js";
import { Scene } from "./scene.js";

/** Enough to hide the longest round trip that the sliders can make. */
const rollbackTurns = 12;

export interface Invitation {
  readonly serverKey: string;
  readonly name: string;
  readonly config: { readonly preset: string };
}

/** One stay in a match: finding it, playing it, and watching its replay. */
export class Visit {
  readonly #leaving = new AbortController();
  #seated = new AbortController();
  #match?: { client: Client; ref: Ref; bots: Bots };
  #scene?: Scene;
  #replay?: ReplayViewer;

  constructor(invitation: Invitation, lag: Lag) {
    this.#attempt(this.#enter(invitation, lag));
  }

  update(now: number): void {
    if (!this.#scene) return;
    const { player } = this.#scene;
    try {
      this.#match?.bots.update(now, player);
      for (const event of this.#scene.update(now)) {
        if (event.type === "end") this.#attempt(this.#ended(event, player));
        else if (event.type === "status" && event.state === "closed" && event.error) throw event.error;
      }
    } catch (error) {
      this.#fail(error);
    }
  }

  draw(now: number): void {
    this.#scene?.draw(now);
    this.#replay?.draw(now);
  }

  leave(): void {
    this.#stand();
    this.#leaving.abort();
  }

  async #enter({ serverKey, name, config }: Invitation, lag: Lag): Promise<void> {
    const { signal } = this.#leaving;
    const client = await signIn(serverKey, name, { adapter: () => lag.adapter() });
    const ref = await client.find(config, signal);
    this.#match = { client, ref, bots: new Bots(serverKey, ref, signal) };
    // A Runner's options are fixed, so this switch takes the same seat again with a new one.
    element("rollback", HTMLInputElement).addEventListener("change", () => this.#attempt(this.#sit()), {
      signal,
    });
    await this.#sit();
    log(`Joined a match of ${config.preset}.`);
  }

  async #sit(): Promise<void> {
    if (!this.#match) return;
    this.#stand();
    this.#seated = new AbortController();
    const { signal } = this.#seated;
    const { client, ref } = this.#match;
    this.#scene = new Scene(
      await Player.join(client, ref, isOn("rollback") ? rollbackTurns : 0, signal),
      signal,
    );
  }

  #stand(): void {
    this.#seated.abort();
    this.#scene = undefined;
  }

  async #ended(end: wire.End, player: Player): Promise<void> {
    const match = this.#match;
    this.#match = undefined;
    this.#stand();
    if (!match || end.reason !== "finished")
      throw new Error(`the match ended (${end.reason}). ${end.message}`);
    showFigures();
    const { signal } = this.#leaving;
    const recording = await fetchRecording(match.client.replayPages(match.ref.key, signal));
    this.#replay = new ReplayViewer(recording, player.slot, signal);
  }

  #attempt(work: Promise<void>): void {
    work.catch((error) => this.#fail(error));
  }

  #fail(error: unknown): void {
    if (this.#leaving.signal.aborted || (error instanceof DOMException && error.name === "AbortError"))
      return;
    this.leave();
    showProblem(error);
  }
}
