import { type Event, WorldPlayback, type wire } from "douki";
import { type Content, h } from "../page/dom.js";
import { count, toBase64 } from "../page/format.js";
import { muted, theirs } from "../page/parts.js";
import type { View } from "../page/view.js";
import { admin, type Decoded, type Label, maxDecodedCharacters, type Picture } from "../server.js";
import { WorldPanel } from "../world/panel.js";
import { Timeline } from "./timeline.js";

const pollMs = 200;
const shownNotices = 5;
/** Beyond so many ticks, going from the last keyframe is quicker than playing on. */
const maxStride = 100;

/** A playback that is wound by hand, to whole ticks. */
class Reel {
  readonly playback: WorldPlayback;
  matchState: Uint8Array = new Uint8Array();
  privateState: Uint8Array = new Uint8Array();
  readonly openDoors = new Set<number>();
  notices: { tick: number; event: Event }[] = [];
  #tick?: number;
  #now = 0;

  constructor(label: Label, frames: readonly wire.Frame[]) {
    this.playback = new WorldPlayback({ label: JSON.stringify(label), frames });
    this.playback.speed = 1000 / label.tick_rate; // A tick for each of `#now`.
  }

  wind(tick: number, view: number): void {
    const { playback } = this;
    const stride = tick - (this.#tick ?? Infinity);
    // A playback applies the tick that it is on the way to.
    if (stride < 0 || stride > maxStride || view !== playback.view) {
      playback.seek(tick - 0.5);
      this.notices = [];
    } else this.#now += Math.max(0, tick - 0.5 - playback.shownTick());
    [this.#tick, playback.view] = [tick, view];
    playback.advance(this.#now);
    for (let event = playback.poll(), at = tick; event; event = playback.poll()) {
      if (event.type !== "world") {
        this.notices = [{ tick: at, event }, ...this.notices].slice(0, shownNotices);
        continue;
      }
      at = event.tick;
      this.matchState = event.matchState ?? this.matchState;
      this.privateState = event.privateState ?? this.privateState;
      for (const door of event.opened) this.openDoors.add(door);
      for (const door of event.closed) this.openDoors.delete(door);
    }
  }
}

/** A recorded world, from above or as one player saw it. */
export class RecordingPanel {
  readonly #world: WorldPanel;
  readonly #timeline: Timeline;
  readonly #above: Reel;
  readonly #seen: Reel;
  readonly #isCutShort: boolean;
  #shown = "";
  #asked = "";
  #decoded?: Decoded & { readonly id?: number };

  constructor(view: View, label: Label, frames: readonly wire.Frame[], viewer: number) {
    [this.#above, this.#seen] = [new Reel(label, frames), new Reel(label, frames)];
    const { first, last, players } = this.#above.playback;
    this.#isCutShort = frames.some(({ full }) => full);
    this.#world = new WorldPanel(view, label);
    this.#world.viewer = viewer;
    this.#world.names = new Map([...players].map(([slot, { username }]) => [slot, username]));
    this.#timeline = new Timeline(view, "tick", label.tick_rate, [first, last], () => this.#show());
    for (const { tick, notices, players, keyframe } of frames) {
      for (const { slot } of keyframe && tick !== first ? [] : players) this.#timeline.mark(slot, tick);
      // Players have the odd ids.
      for (const id of notices.map(({ event, verdict }) => event?.entity ?? verdict?.attacker ?? 0))
        if (id % 2 === 1) this.#timeline.mark((id + 1) / 2, tick);
    }
    this.#show();
    void view.poll(pollMs, () => this.#decode(label));
  }

  get #reel(): Reel {
    return this.#world.viewer ? this.#seen : this.#above;
  }

  /** Only the server has the game's declaration. */
  async #decode(label: Label): Promise<void> {
    this.#show();
    const [reel, { chosen, viewer }] = [this.#reel, this.#world];
    const entity = reel.playback.entities().find(({ id }) => id === chosen);
    const own = viewer && entity?.slot === viewer ? toBase64(reel.privateState) : undefined;
    const request = entity
      ? { kind: entity.kind, data: toBase64(entity.state), private_state: own }
      : { data: toBase64(reel.matchState) };
    const asked = JSON.stringify([chosen, request]);
    if (asked === this.#asked) return;
    // A state that is too large for a request is shown as bytes.
    const fits = asked.length <= maxDecodedCharacters;
    const { decoded } = await admin("decode", { label, ...(fits && request) });
    this.#decoded = { ...decoded, fields: fits ? decoded.fields : undefined, id: entity?.id };
    [this.#asked, this.#shown] = [asked, ""];
    this.#show();
  }

  #show(): void {
    const [tick, { viewer, chosen }, decoded] = [Math.floor(this.#timeline.at), this.#world, this.#decoded];
    const showing = `${tick} ${viewer} ${chosen}`;
    if (showing === this.#shown) return;
    const glides = this.#shown === `${tick - 1} ${viewer} ${chosen}`;
    this.#shown = showing;
    this.#above.wind(tick, 0);
    if (viewer) this.#seen.wind(tick, viewer);
    const all = this.#above.playback.entities();
    const sees = viewer ? this.#seen.playback.entities().map(({ id }) => id) : undefined;
    const entity = all.find(({ id }) => id === chosen);
    const isDecoded = decoded !== undefined && decoded.id === entity?.id;
    const picture: Picture = {
      tick,
      entities: all.map(({ id, kind, slot, x, y }) => [id, kind, slot, x, y, decoded?.radii[kind] ?? 0]),
      total: all.length,
      sees,
      kinds: decoded?.kinds,
      open_doors: this.#world.doors().filter((_, door) => this.#reel.openDoors.has(door)),
      match_fields: isDecoded && !entity ? decoded.fields : undefined,
      chosen: entity && {
        ...entity,
        z: entity.z || undefined,
        yaw: entity.yaw || undefined,
        unseen: sees && !sees.includes(chosen),
        fields: isDecoded ? decoded.fields : undefined,
        state: toBase64(entity.state),
      },
    };
    this.#world.show(picture, glides);
  }

  describe(): Content {
    const { names } = this.#world;
    const who = (id: number) => theirs((id % 2 === 1 && names.get((id + 1) / 2)) || `#${id}`);
    const words = (event: Event): Content => {
      if (event.type === "verdict")
        return [
          who(event.attacker),
          event.accepted ? " hit " : " did not hit ",
          who(event.victim),
          " ",
          theirs(event.reason),
        ];
      if (event.type === "event") return [who(event.entity), " sent ", theirs(event.name ?? "an event")];
      return event.type === "fault" && h("span.bad", {}, event.error.message);
    };
    const notices = this.#reel.notices.map(({ tick, event }) =>
      h("li", {}, muted(`${count(tick)} `), words(event)),
    );
    return [
      this.#isCutShort &&
        h("p.alarm", {}, "The recording reached its size limit, and the match went on without it."),
      this.#world.describe("Recording", [
        this.#timeline.describe(names),
        h("ol.notices", {}, notices.length ? notices : muted("No events or hits here.")),
      ]),
    ];
  }
}
