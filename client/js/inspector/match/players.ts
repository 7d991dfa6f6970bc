import { ink } from "../../drawing/surface.js";
import { banUser, moveCharacter, removePlayer } from "../actions.js";
import { type Content, h } from "../page/dom.js";
import { bytes, count, milliseconds, rough } from "../page/format.js";
import { badge, type Column, empty, muted, panel, player, table, userLink } from "../page/parts.js";
import { band, plot, sparkline } from "../page/plot.js";
import type { View } from "../page/view.js";
import type { Match, Sample, Seat } from "../server.js";

const maxRows = 20;
const colours = { blue: "#7dd3fc", amber: "#fbbf24", violet: "#c4b5fd" };
const pathColours = {
  udp: ink.accent,
  webtransport: colours.blue,
  websocket: colours.violet,
  nakama: "#94a0b8",
  away: ink.danger,
};

type Figure = Exclude<keyof Sample, "path">;

const percent = (n: number) => `${rough(n)}%`;
const perSecond = (n: number) => `${bytes(n)}/s`;
const hasDatagrams = ({ path }: Partial<Sample>) => path === "udp" || path === "webtransport";

/** A match's players, and the last minutes of the one who is chosen. */
export class Players {
  readonly #view: View;
  readonly #key: string;
  #filter = "";
  #order?: Figure;
  #chosen?: number;

  constructor(view: View, key: string) {
    this.#view = view;
    this.#key = key;
  }

  /** The slots whose history is on show. */
  plotted(match: Match | undefined): number[] {
    if (!match) return Array.from({ length: maxRows }, (_, i) => i + 1);
    return [this.#chosen ?? 0, ...this.#rows(match).map(({ slot }) => slot)];
  }

  /** In a match of more than fit, those who are waited for come first. */
  #rows({ seats = [], waiting_for = [] }: Match): Seat[] {
    const [filter, order] = [this.#filter.trim().toLowerCase(), this.#order];
    const rank = (seat: Seat) =>
      order ? (seat[order] ?? 0) : Number(seats.length > maxRows && waiting_for.includes(seat.slot));
    return seats
      .filter(
        ({ username, user_id, slot }) =>
          username.toLowerCase().includes(filter) || user_id === filter || String(slot) === filter,
      )
      .sort((a, b) => rank(b) - rank(a))
      .slice(0, maxRows);
  }

  describe(match: Match): Content {
    const [rows, seats] = [this.#rows(match), match.seats ?? []];
    // It stays with one player, so that a button never comes to mean another.
    this.#chosen ??= match.waiting_for?.[0] ?? rows[0]?.slot;
    const chosen = seats.find(({ slot }) => slot === this.#chosen);
    const filter = h("input", {
      type: "search",
      "aria-label": "Filter the players",
      placeholder: "Filter",
      oninput: ({ target }: { target: HTMLInputElement }) => {
        this.#filter = target.value;
        this.#view.refresh();
      },
    });
    const props = ({ slot }: Seat) => ({ key: slot, class: slot === this.#chosen && "chosen" });
    return panel(
      "players",
      "Players",
      [rows.length < seats.length && muted(`${rows.length} of ${count(seats.length)}`), filter],
      rows.length ? table(rows, props, this.#columns(match)) : empty("Nobody."),
      chosen && this.#details(match, chosen),
    );
  }

  #columns({ waiting_for, label }: Match): Column<Seat>[] {
    const name = (seat: Seat) => {
      const onclick = () => {
        this.#chosen = seat.slot;
        this.#view.refresh();
      };
      return [
        h(
          "button.plain",
          { type: "button", onclick, "aria-pressed": seat.slot === this.#chosen },
          player(seat.slot, seat.username),
        ),
        !!waiting_for?.includes(seat.slot) && badge("waited for", "bad"),
      ];
    };
    const trips = ({ history = [] }: Seat) =>
      sparkline({ name: "", colour: ink.accent, values: history.map((s) => s.round_trip_ms) }, 100);
    return [
      { title: "Player", cell: name },
      { title: "Slot", number: true, cell: ({ slot }) => muted(slot) },
      { title: "Path", cell: ({ connected, path }) => (connected ? path : badge("away", "warn")) },
      this.#column("Round trip", "round_trip_ms", milliseconds, 200, (seat, text) => [
        trips(seat),
        h("span.sized", {}, text),
      ]),
      this.#column("Loss", "loss_percent", percent, 2, (seat, text) =>
        hasDatagrams(seat) ? text : muted("–"),
      ),
      ...(label.lockstep ? [this.#column("Late inputs", "late_inputs", count, 1)] : []),
      ...(waiting_for ? [this.#column("Held up", "held_up_ms", milliseconds, 1000)] : []),
      this.#column("In", "bytes_in_per_sec", perSecond),
      this.#column("Out", "bytes_out_per_sec", perSecond),
      this.#column("Refusals", "refusals", count, 1, ({ last_refusal, refusals }, text) => [
        !!refusals && muted(`${last_refusal} `),
        text,
      ]),
    ];
  }

  #column(
    title: string,
    figure: Figure,
    format: (n: number) => string,
    worrying = Infinity,
    wrap = (_: Seat, text: Content) => text,
  ): Column<Seat> {
    const onclick = () => {
      this.#order = this.#order === figure ? undefined : figure;
      this.#view.refresh();
    };
    return {
      title: h(
        "button.plain",
        { type: "button", onclick, "aria-pressed": this.#order === figure, title: "Put the greatest first" },
        title,
      ),
      number: true,
      cell: (seat) => {
        const value = seat[figure];
        return wrap(
          seat,
          value === undefined
            ? muted("–")
            : h("span", { class: value >= worrying ? "warn" : !value && "muted" }, format(value)),
        );
      },
    };
  }

  #details({ label, waiting_for }: Match, seat: Seat): Content {
    const [view, history] = [this.#view, seat.history ?? []];
    const of = (figure: Figure, colour: string, name = "") => ({
      name,
      colour,
      values: history.map((sample) => sample[figure]),
    });
    const loss = {
      ...of("loss_percent", ink.danger),
      values: history.map((s) => (hasDatagrams(s) ? s.loss_percent : undefined)),
    };
    const actions = [
      !!label.zone && moveCharacter(view, seat, label.preset),
      removePlayer(view, this.#key, seat),
      banUser(view, seat),
    ];
    return h(
      "div",
      { id: "player" },
      h(
        "div.bar",
        {},
        h(
          "h3",
          {},
          player(seat.slot, seat.username),
          " ",
          h("code", {}, userLink(seat.user_id, seat.user_id)),
        ),
        h("div.buttons", {}, actions),
      ),
      h(
        "div.plots",
        {},
        plot("Round trip", [of("round_trip_ms", ink.accent)], milliseconds, 50),
        plot("Loss", [loss], percent, 10),
        !!label.lockstep && plot("Late inputs", [of("late_inputs", colours.amber)], count, 5),
        !!waiting_for && plot("Held up", [of("held_up_ms", ink.danger)], milliseconds, 500),
        plot(
          "Bytes",
          [of("bytes_in_per_sec", colours.violet, "in"), of("bytes_out_per_sec", colours.blue, "out")],
          perSecond,
          500,
        ),
        plot("Refusals", [of("refusals", colours.amber)], count, 5),
        band(
          "Path",
          history.map(({ path }) => path),
          pathColours,
        ),
      ),
    );
  }
}
