import { banUser, drainNode, moveCharacter, unbanUser } from "./actions.js";
import { type Content, h } from "./page/dom.js";
import { ago, count, plural, span } from "./page/format.js";
import {
  badge,
  empty,
  figures,
  maker,
  matchLink,
  muted,
  panel,
  type Tone,
  table,
  theirs,
} from "./page/parts.js";
import type { View } from "./page/view.js";
import { Clips } from "./replay/clips.js";
import { admin, type Ended, type Label, type Match, type Node, type Overview } from "./server.js";

const pollMs = 2000;

/** Every node, match, zone and queue, or those that a search finds. */
export function showOverview(view: View, search: string): void {
  let overview: Overview | undefined;
  const clips = new Clips(view);
  view.show(() => overview && describe(view, overview, clips, search));
  void view.poll(pollMs, async () => {
    ({ overview } = await admin("overview", { search }));
  });
}

function describe(view: View, o: Overview, clips: Clips, search: string): Content {
  const sum = (of: (node: Node) => number) => count(o.nodes.reduce((total, node) => total + of(node), 0));
  const silent = o.nodes.filter(({ unheard }) => unheard).length;
  const found = new Set(
    [o.nodes.flatMap(({ matches }) => matches), o.ended, o.sleeping_zones.latest ?? []]
      .flat()
      .map(({ key }) => key),
  );
  const none = (what: string) => empty(search ? "None fits the search." : what);
  return [
    h("h1.unseen", {}, "Overview"),
    o.partial && h("p.alarm", {}, "The database does not answer, so this may show only one node."),
    !search &&
      figures([
        ["Players", sum((node) => node.players)],
        ["Matches", sum((node) => node.running)],
        ["In queues", count(o.queues.reduce((total, queue) => total + queue.waiting, 0))],
        ["Sleeping zones", count(o.sleeping_zones.count)],
        ["Workers", sum((node) => node.workers.length + (node.referees?.length ?? 0))],
        [
          "Nodes",
          silent ? `${o.nodes.length - silent} of ${o.nodes.length}` : o.nodes.length,
          silent ? "bad" : "plain",
        ],
      ]),
    user(view, o),
    h(
      "div.columns",
      {},
      h(
        "div.stack",
        {},
        running(o, none("No match is running.")),
        ended(o, none("No match has ended lately.")),
      ),
      h(
        "div.stack",
        {},
        panel(
          "nodes",
          "Nodes",
          undefined,
          o.nodes.map((one) => node(view, one)),
        ),
        queues(o, none("Nobody is waiting.")),
        sleepers(o, none("No zone is asleep.")),
        clips.describe(({ key }) => !search || found.has(key)),
      ),
    ),
  ];
}

function user(view: View, { user_id, usernames }: Overview): Content {
  const username = user_id && usernames[user_id];
  if (!user_id || username === undefined) return undefined;
  const who = { user_id, username };
  const tools = h("div.buttons", {}, moveCharacter(view, who), unbanUser(view, who), banUser(view, who));
  return panel("user", [theirs(username), " ", h("code.muted", {}, user_id)], tools);
}

export function gameOf({ preset, zone }: Label): Content {
  return [theirs(preset || "no preset"), zone && zone !== preset && muted(" · ", theirs(zone))];
}

/** The phase, and whatever is wrong. */
export function stateOf({ label, stuck_in, needs_referee, desyncs }: Match): Content {
  const phase = label.status?.phase;
  return [
    stuck_in ? badge(`stuck in ${stuck_in}`, "bad") : badge(phase, phase === "running" ? "good" : "plain"),
    needs_referee && badge("no referee", "warn"),
    desyncs !== undefined && badge(plural(desyncs, "desync"), "bad"),
  ];
}

export function endOf({ reason, shared, desyncs }: Ended): Content {
  const tones: Record<string, Tone> = {
    finished: "good",
    error: "bad",
    disputed: "bad",
    unjudged: "warn",
    limit: "warn",
  };
  return [
    badge(reason || "suspended", tones[reason]),
    desyncs !== undefined && badge(plural(desyncs, "desync"), "bad"),
    shared && badge("shared"),
  ];
}

function shownOf(shown: number, total: number): Content {
  return (
    total > 0 && muted(shown < total ? `${shown} of ${count(total)}; search for the rest` : count(total))
  );
}

function running({ nodes, usernames }: Overview, none: Content): Content {
  const rows = nodes.flatMap((node) => node.matches.map((match) => ({ ...match, node: node.name })));
  const isWell = (m: Match) => Number(!m.stuck_in && !m.needs_referee && !m.desyncs);
  // By age and not by players, so that rows stay where they are.
  rows.sort((a, b) => isWell(a) - isWell(b) || b.age_sec - a.age_sec);
  const list = table(rows, ({ key }) => ({ key }), [
    { title: "Match", cell: (m) => matchLink(m.key) },
    { title: "Game", cell: (m) => gameOf(m.label) },
    { title: "State", cell: (m) => [stateOf(m), !!m.waiting_for?.length && badge("waiting", "warn")] },
    { title: "Made by", cell: (m) => maker(m.made_by, usernames) },
    { title: "Node", cell: (m) => muted(m.node) },
    {
      title: "Players",
      number: true,
      cell: ({ label }) => [label.status?.players, muted(` / ${label.max_players}`)],
    },
    { title: "Age", number: true, cell: (m) => span(m.age_sec) },
  ]);
  const found = nodes.reduce((total, node) => total + node.found, 0);
  return panel("running", "Running", shownOf(rows.length, found), rows.length ? list : none);
}

function ended({ ended, usernames }: Overview, none: Content): Content {
  const list = table(ended, ({ key }) => ({ key }), [
    { title: "Match", cell: (m) => matchLink(m.key) },
    { title: "Game", cell: (m) => gameOf(m.label) },
    { title: "End", cell: endOf },
    { title: "Made by", cell: (m) => maker(m.made_by, usernames) },
    { title: "Players", number: true, cell: (m) => m.players },
    {
      title: "Lasted",
      number: true,
      cell: (m) => span((Date.parse(m.ended_at) - Date.parse(m.created_at)) / 1000),
    },
    { title: "Ended", number: true, cell: (m) => ago(m.ended_at) },
  ]);
  return panel(
    "ended",
    "Ended",
    ended.length > 0 && muted(`the latest ${ended.length}`),
    ended.length ? list : none,
  );
}

function node(view: View, n: Node): Content {
  const state = n.unheard
    ? badge("does not answer", "bad")
    : n.draining
      ? badge("draining", "warn")
      : badge("serving", "good");
  const workers = n.workers.map(({ game, version, active, silent, matches }) =>
    h(
      "li",
      {},
      h("span", {}, "Worker ", theirs(game), " ", h("code.muted", {}, version), " "),
      silent ? badge("silent", "bad") : !active && badge("not active"),
      muted(plural(matches, "match", "matches")),
    ),
  );
  const referees = (n.referees ?? []).map(({ id, matches }) =>
    h("li", {}, h("span", {}, "Referee ", theirs(id), " "), muted(plural(matches, "match", "matches"))),
  );
  return h(
    "article.node",
    { key: n.id || n.name },
    h("div", {}, h("h3", {}, n.name), state, !n.unheard && drainNode(view, n)),
    !n.unheard &&
      h(
        "p.muted",
        {},
        [plural(n.running, "match", "matches"), plural(n.players, "player"), n.address]
          .filter(Boolean)
          .join(" · "),
      ),
    h("ul", {}, workers, referees),
  );
}

function queues({ queues }: Overview, none: Content): Content {
  const list = table(queues, () => ({}), [
    {
      title: "Preset",
      cell: (q) => [
        theirs(q.preset),
        [q.region, q.version].map((part) => !!part && muted(" · ", theirs(part))),
      ],
    },
    { title: "Waiting", number: true, cell: (q) => count(q.waiting) },
    { title: "Longest", number: true, cell: (q) => span(q.longest_sec) },
  ]);
  return panel("queues", "Queues", undefined, queues.length ? list : none);
}

function sleepers({ sleeping_zones: { count: total, latest } }: Overview, none: Content): Content {
  const list = table(latest ?? [], ({ key }) => ({ key }), [
    { title: "Zone", cell: (z) => h("a", { href: `#/match/${z.key}` }, theirs(z.zone)) },
    { title: "Preset", cell: (z) => theirs(z.preset) },
    { title: "Characters", number: true, cell: (z) => count(z.characters) },
    { title: "Asleep", number: true, cell: (z) => span((Date.now() - Date.parse(z.since)) / 1000) },
  ]);
  return panel("sleeping", "Sleeping zones", shownOf(latest?.length ?? 0, total), latest ? list : none);
}
