import type { Client, wire } from "douki";
import { ReplayViewer } from "./battle/viewer.js";
import { Bots } from "./bots.js";
import { switchedDial } from "./net/datagrams.js";
import type { Lag } from "./net/lag.js";
import { tabId } from "./net/tab.js";
import { signIn } from "./net/users.js";
import { element, isOn, log } from "./page/dom.js";
import { Ended, showProblem } from "./page/problem.js";
import { showFigures } from "./page/report.js";
import { Player } from "./player.js";
import { Scene } from "./scene.js";

/** Enough to hide the longest round trip that the sliders can make. */
const rollbackTurns = () => (isOn("rollback") ? 12 : 0);

/** Names a replay. With a token, anyone can watch it. */
export interface ReplayAddress {
  readonly key: string;
  readonly token?: string;
}

export interface Invitation {
  readonly serverKey: string;
  readonly name: string;
  readonly config: { readonly preset: string };
  /** A replay to watch in place of a match. */
  readonly replay?: ReplayAddress;
  /** Hears the preset of a replay, whatever the address said. */
  readonly onPreset: (preset: string) => void;
  /** Hears where the replay of the match can be had. */
  readonly onReplay: (address: ReplayAddress) => void;
}

/** One stay in a match: finding it, playing it, and watching its replay. */
export class Visit {
  readonly #invitation: Invitation;
  readonly #leaving = new AbortController();
  readonly #seated = new AbortController();
  #match?: { client: Client; scene: Scene; bots: Bots };
  #replay?: ReplayViewer;

  constructor(invitation: Invitation, lag: Lag) {
    this.#invitation = invitation;
    this.#attempt(this.#enter(lag));
  }

  update(now: number): void {
    if (!this.#match) return;
    const { client, scene, bots } = this.#match;
    try {
      bots.update(now, scene.player);
      for (const event of scene.update(now)) {
        if (event.type === "end") this.#attempt(this.#ended(event, client, scene.player));
        else if (event.type === "status" && event.state === "closed" && event.error) throw event.error;
      }
    } catch (error) {
      this.#fail(error);
    }
  }

  draw(now: number): void {
    this.#match?.scene.draw(now);
    this.#replay?.draw(now);
  }

  leave(): void {
    this.#stand();
    this.#leaving.abort();
  }

  async #enter(lag: Lag): Promise<void> {
    const { serverKey, name, config, replay } = this.#invitation;
    const { signal } = this.#seated;
    const client = await signIn(serverKey, name, tabId, { adapter: () => lag.adapter() });
    if (replay) return this.#watch(client, replay, 0);
    const ref = await client.find(config, signal);
    const player = await Player.join(client, ref, rollbackTurns(), signal, switchedDial(lag));
    const switchRollback = () => player.commander?.runner.setRollback(rollbackTurns());
    element("rollback", HTMLInputElement).addEventListener("change", switchRollback, { signal });
    this.#match = { client, scene: new Scene(player, signal), bots: new Bots(serverKey, ref, signal) };
    log(`Joined a match of ${config.preset}.`);
  }

  #stand(): void {
    this.#seated.abort();
    this.#match = undefined;
    showFigures();
  }

  async #ended(end: wire.End, client: Client, player: Player): Promise<void> {
    this.#stand();
    if (end.reason !== "finished") throw new Ended(end.reason);
    const { key } = player.match.welcome;
    // First without a token, so that a reload or another try finds the replay whatever fails next.
    this.#invitation.onReplay({ key });
    await this.#watch(client, { key }, player.slot);
  }

  async #watch(client: Client, { key, token }: ReplayAddress, ownSlot: number): Promise<void> {
    const { signal } = this.#leaving;
    const recording = await client.recording(key, token, signal);
    signal.throwIfAborted();
    this.#invitation.onPreset(JSON.parse(recording.label).preset);
    this.#replay = new ReplayViewer(recording, ownSlot, signal);
    // Without a token the address still serves this player.
    const shared = token ?? (await client.share(key, signal).catch(() => undefined));
    if (!signal.aborted) this.#invitation.onReplay({ key, token: shared });
  }

  #attempt(work: Promise<void>): void {
    work.catch((error) => this.#fail(error));
  }

  #fail(error: unknown): void {
    if (this.#leaving.signal.aborted) return;
    this.leave();
    showProblem(error);
  }
}
