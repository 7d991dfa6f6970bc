import { ink } from "../../drawing/surface.js";
import { endMatch, revokeReplay } from "../actions.js";
import { endOf, gameOf, stateOf } from "../overview.js";
import { type Content, h } from "../page/dom.js";
import { ago, bytes, count, milliseconds, plural, span } from "../page/format.js";
import { badge, empty, figures, maker, muted, panel, player, theirs, tree } from "../page/parts.js";
import { plot } from "../page/plot.js";
import type { View } from "../page/view.js";
import { Clips } from "../replay/clips.js";
import { Replay, storedPages } from "../replay/replay.js";
import {
  admin,
  type Desync,
  type Ended,
  isMissing,
  type Label,
  type Match,
  type Sleeper,
} from "../server.js";
import { LiveWorld } from "./live.js";
import { Players } from "./players.js";

const pollMs = 1000;
const endedPollMs = 15_000;

/** One match: as it runs, and then as it was left. */
export function showMatch(view: View, key: string): void {
  const page = new MatchPage(view, key);
  view.show(() => page.describe());
  void view.poll(
    () => (page.hasEnded ? endedPollMs : pollMs),
    () => page.ask(),
  );
}

class MatchPage {
  readonly #view: View;
  readonly #key: string;
  readonly #players: Players;
  readonly #clips: Clips;
  /** One of these is set, unless there is no such match. */
  #found?: { running?: Match; ended?: Ended; asleep?: Sleeper };
  #usernames?: Record<string, string>;
  #world?: LiveWorld;
  #replay?: Replay;
  #desyncs: Desync[] = [];
  #compareAt = 0;

  constructor(view: View, key: string) {
    this.#view = view;
    this.#key = key;
    this.#players = new Players(view, key);
    this.#clips = new Clips(view, key);
  }

  get hasEnded(): boolean {
    return !!this.#found?.ended?.reason;
  }

  async ask(): Promise<void> {
    const key = this.#key;
    const running = await this.#inspect();
    if (running) this.#found = { running };
    if (!running || !this.#usernames) {
      const { overview } = await admin("overview", { search: key });
      if (!running && overview.partial) throw new Error("the database does not answer");
      this.#usernames = overview.usernames;
      const isIt = (match: { key: string }) => match.key === key;
      if (!running)
        this.#found = {
          ended: overview.ended.find(isIt),
          asleep: overview.sleeping_zones.latest?.find(isIt),
        };
    }
    const { ended } = this.#found ?? {};
    if (running?.label.world)
      this.#world ??= new LiveWorld(this.#view, key, running.label, () => this.#found?.running);
    if (ended?.started && ended.reason) this.#replay ??= new Replay(this.#view, storedPages(key));
    const { label, desyncs = 0 } = running ?? ended ?? {};
    // The states of a match's first few desyncs are kept, and take a moment to arrive.
    if (desyncs > this.#desyncs.length && Date.now() >= this.#compareAt) {
      this.#compareAt = Date.now() + (this.#desyncs.length ? 30 : 2) * pollMs;
      this.#desyncs = (await admin("desyncs", { key, label })).desyncs ?? [];
    }
  }

  /** An ended match is not asked for again, since every node would have to answer. */
  async #inspect(): Promise<Match | undefined> {
    if (this.hasEnded) return undefined;
    try {
      const history = this.#players.plotted(this.#found?.running);
      return (await admin("inspect", { key: this.#key, history })).matches[0];
    } catch (error) {
      if (isMissing(error)) return undefined;
      throw error;
    }
  }

  describe(): Content {
    if (!this.#found) return undefined;
    const { running, ended, asleep } = this.#found;
    if (running) return this.#running(running);
    if (ended) return this.#ended(ended);
    if (asleep) return this.#asleep(asleep);
    return [
      this.#heading("No such match"),
      empty("No node runs a match with this key, and none is stored. Its replay may have expired."),
    ];
  }

  #heading(title: Content, state?: Content, facts?: Content, ...tools: Content[]): Content {
    const about = h("p.muted", {}, h("code", {}, theirs(this.#key)), facts);
    return h(
      "div.heading",
      {},
      h("div", {}, h("h1", {}, title, " ", state), about),
      h("div.buttons", {}, tools),
    );
  }

  #replayLink(text: string): Content {
    return h("a.button", { href: `#/replay/${this.#key}` }, text);
  }

  #running(m: Match): Content {
    const { label, waiting_for: awaited, tick_time: tick, seats = [] } = m;
    const node = m.match_id.split(".")[1] ?? "";
    const facts = [
      " · made by ",
      maker(m.made_by, this.#usernames),
      ` ${span(m.age_sec)} ago · on ${node}`,
      m.address && ` (${m.address})`,
    ];
    const nameOf = (slot: number) => seats.find((seat) => seat.slot === slot)?.username;
    const waiting = awaited?.slice(0, 3).map((slot) => h("span.who", {}, player(slot, nameOf(slot))));
    const [budget, spent] = [1000 / label.tick_rate, tick && tick.engine_ms + (tick.rules_ms ?? 0)];
    const canReplay = label.status?.phase === "running" && (!!label.lockstep || !!label.world?.record);
    return [
      this.#heading(
        gameOf(label),
        stateOf(m),
        facts,
        canReplay && this.#replayLink("Replay so far"),
        endMatch(this.#view, m.key, label),
      ),
      figures([
        ["Players", [label.status?.players, muted(` / ${label.max_players}`)]],
        ["Spectators", m.spectators],
        label.lockstep ? ["Turn", count(m.turn)] : ["Tick", count(m.tick)],
        [
          "Tick time",
          [spent === undefined ? "–" : milliseconds(spent), muted(` of ${milliseconds(budget)}`)],
          (spent ?? 0) > budget / 2 ? "bad" : "plain",
        ],
        ...(label.lockstep ? [["Turn log", bytes(m.log_bytes)] as [string, Content]] : []),
        ...(awaited
          ? [
              [
                "Waiting for",
                awaited.length ? [waiting, awaited.length > 3 && `+${awaited.length - 3}`] : "nobody",
                awaited.length ? "bad" : "plain",
              ] as [string, Content, "bad"],
            ]
          : []),
      ]),
      this.#differences(m.desyncs, nameOf),
      this.#world?.describe(),
      this.#players.describe(m),
      ticks(m),
      this.#clips.describe(),
      settings(label),
    ];
  }

  #ended(m: Ended): Content {
    const facts = [
      " · made by ",
      maker(m.made_by, this.#usernames),
      ` · stopped ${ago(m.ended_at)}`,
      m.message && [" · ", theirs(m.message)],
    ];
    const note = m.reason
      ? "It never started, so it has no replay."
      : "No node runs it. It goes on when one of its players resumes it.";
    return [
      this.#heading(
        gameOf(m.label),
        endOf(m),
        facts,
        m.shared && revokeReplay(this.#view, m.key),
        !m.reason && endMatch(this.#view, m.key, m.label),
      ),
      this.#differences(m.desyncs, (slot) => this.#replay?.names.get(slot)),
      this.#replay ? this.#replay.describe() : empty(note),
      this.#clips.describe(),
      settings(m.label),
    ];
  }

  #asleep(z: Sleeper): Content {
    const facts = ` · ran ${ago(z.since)} · ${plural(z.characters, "character")}`;
    return [
      this.#heading(theirs(z.zone), badge("asleep"), facts, this.#replayLink("Recording")),
      empty("No node runs this zone. It wakes when a player or mail comes to it, and is then shown here."),
      this.#clips.describe(),
    ];
  }

  #differences(desyncs: number | undefined, nameOf: (slot: number) => string | undefined): Content {
    const one = ({ turn, slot, witness, differences = [] }: Desync) =>
      h(
        "article.desync",
        {},
        h(
          "h3",
          {},
          `Turn ${turn}: `,
          player(slot, nameOf(slot)),
          " differs from ",
          witness ? player(witness, nameOf(witness)) : "the referee",
        ),
        h(
          "ul",
          {},
          differences.map((line) => h("li", {}, theirs(line))),
        ),
        /^(byte|length)\b/.test(differences[0] ?? "") &&
          muted(
            "This server has no declaration of the state. In the game's folder, ",
            h("code", {}, `douki desync ${this.#key}`),
            " names the fields.",
          ),
      );
    const none = empty("The players have not sent the states behind it.");
    return (
      desyncs !== undefined &&
      panel("desyncs", "Desyncs", undefined, this.#desyncs.length ? this.#desyncs.map(one) : none)
    );
  }
}

function ticks({ tick_time, label }: Match): Content {
  const history = tick_time?.history ?? [];
  const isSplit = (tick: (typeof history)[number]) => tick.rules_ms !== undefined;
  const mean = [
    {
      name: "engine",
      colour: ink.accent,
      values: history.map((tick) => (isSplit(tick) ? tick.engine_ms : undefined)),
    },
    { name: "rules", colour: "#c4b5fd", values: history.map((tick) => tick.rules_ms) },
    { name: "all", colour: "#94a0b8", values: history.map((tick) => tick.engine_ms + (tick.rules_ms ?? 0)) },
  ];
  const slowest = [{ name: "slowest", colour: "#fbbf24", values: history.map((tick) => tick.slowest_ms) }];
  const plots = h(
    "div.plots.wide",
    {},
    plot("Mean tick", mean.reverse(), milliseconds, 0.2),
    plot("Slowest step", slowest, milliseconds, 2),
  );
  return panel("ticks", "Tick time", muted(`${label.tick_rate} ticks a second`), plots);
}

function settings({ status: _, key: __, ...rest }: Label): Content {
  return h(
    "details.panel",
    { id: "settings" },
    h("summary.bar", {}, h("h2", {}, "Settings")),
    h("div.fields", {}, tree(rest)),
  );
}
