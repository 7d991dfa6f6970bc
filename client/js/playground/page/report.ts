// What the page says about a match: its figures, its players and its log.
import type { Event } from "douki";
import { colourOf } from "../../drawing/surface.js";
import type { Meter } from "../net/meter.js";
import type { Player } from "../player.js";
import type { Sight } from "../world/sight.js";
import { log, show, showChips } from "./dom.js";

const unknown = "–";

interface Sources {
  readonly player: Player;
  readonly meter: Meter;
  readonly sight?: Sight;
  readonly now: number;
}

/** With no sources, it clears the figures. */
export function showFigures({ player, meter, sight, now = 0 }: Partial<Sources> = {}): void {
  const commander = player?.commander;
  const { roundTripMs, perSecond } = meter ?? {};
  const checkpoint = commander?.checkpoint;
  const path = player?.match.onWebTransport ? "WebTransport" : "WebSocket";
  show("path", player ? path : unknown);
  show("round-trip", roundTripMs === undefined ? unknown : `${roundTripMs} ms`);
  show("traffic", perSecond ? `${perSecond.received} / ${perSecond.sent} B/s` : unknown);
  show("turn", commander?.runner.progress.confirmed ?? sight?.clock(now) ?? unknown);
  show("checksum", checkpoint ? `${checkpoint.sum} at ${checkpoint.turn}` : unknown);
  show("rollbacks", commander?.runner.progress.rollbacks ?? unknown);
  show("in-view", player && sight ? `${sight.newest().length} of ${player.names().size}` : unknown);
  const chipOf = ([slot, name]: [number, string]) => ({
    text: slot === player?.slot ? `${name} (you)` : name,
    colour: colourOf(slot),
  });
  showChips("players", [...(player?.names() ?? [])].map(chipOf));
}

/** Tells of a player's events in the log. */
export class Narrator {
  #repairing = false;
  #newSeat = false;

  tell(event: Event, player: Player): void {
    switch (event.type) {
      case "welcome":
        this.#newSeat = true;
        break;
      case "status":
        if (event.state === "reconnecting") log("Connection lost. Reconnecting…", "bad");
        else if (event.state !== "connected") break;
        else if (this.#newSeat)
          log("Reconnected to a new seat, since the old one had lapsed. You start afresh.");
        else log("Reconnected to the same seat, with nothing missed.", "good");
        this.#newSeat = false;
        break;
      case "desync": {
        const named = event.slots.map((slot) => player.names().get(slot) ?? `slot ${slot}`);
        log(`Desync at turn ${event.turn}: the server names ${named.join(", ")}.`, "bad");
        this.#repairing ||= event.slots.includes(player.slot);
        break;
      }
      case "repair":
        this.#repairing = false;
        if (event.outcome === "repaired")
          log("Repaired: the referee caught the difference, and your game is in step again.", "good");
        else if (event.outcome === "failed")
          log("Your game differs again. It waits for the next snapshot.", "bad");
        else log(`The repair's outcome: ${event.outcome}. Play goes on.`, "bad");
        break;
      case "snapshot": {
        const source = event.turn > 0 ? `the referee's snapshot of turn ${event.turn}` : "the start";
        log(`${this.#repairing ? "Playing again" : "Catching up"} from ${source}.`);
        break;
      }
      case "refusal":
        log(`The server refused a message: ${event.message}`, "bad");
        break;
      case "fault":
      case "dropped":
        log(event.error.message, "bad");
        break;
      case "end":
        log(`The match ended: ${event.reason}.`);
        break;
    }
  }
}
