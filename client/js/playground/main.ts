// The playground's entry: it wires up the page, and runs one Visit at a time.
import { Lag } from "./net/lag.js";
import { tabId } from "./net/tab.js";
import { element, make, milliseconds, onClick, reveal, show } from "./page/dom.js";
import { startLoop } from "./page/loop.js";
import { showFigures } from "./page/report.js";
import { aspectOf, configOf, hasLockstep, hasWorld, isPreset, type Preset, presets } from "./presets.js";
import { type ReplayAddress, Visit } from "./visit.js";

const query = new URLSearchParams(location.search);
const name = query.get("name")?.trim() || `Guest ${tabId.slice(0, 2)}`;
const asked = query.get("preset")?.trim().toLowerCase() ?? "";
let preset: Preset = isPreset(asked) ? asked : "hybrid";
let visit: Visit | undefined;

const config = () => configOf(preset, query.get("room")?.trim() || "lobby");
const lag = new Lag(() => ({ delayMs: milliseconds("delay"), jitterMs: milliseconds("jitter") }));

/** Begins a new match. */
function play(chosen: Preset): void {
  preset = chosen;
  showReplayAddress();
  enter();
}

/** Begins whatever the address names. */
function enter(): void {
  visit?.leave();
  const key = query.get("replay")?.trim();
  const replay = key ? { key, token: query.get("token")?.trim() || undefined } : undefined;
  const serverKey = query.get("key") || "defaultkey";
  showPreset(preset);
  visit = new Visit(
    { serverKey, name, config: config(), replay, onPreset: showPreset, onReplay: showReplayAddress },
    lag,
  );
}

function showPreset(chosen: string): void {
  if (isPreset(chosen)) preset = chosen;
  showAddress();
  document.body.classList.toggle("no-world", !hasWorld(preset));
  document.body.classList.toggle("no-lockstep", !hasLockstep(preset));
  document.body.style.setProperty("--aspect", String(aspectOf(preset)));
  for (const button of element("presets", HTMLElement).children) {
    button.setAttribute("aria-pressed", String(button.textContent === preset));
  }
  show("about", presets[preset]);
  show("turn-title", hasLockstep(preset) ? "Turn" : "Tick");
  show("config", JSON.stringify(config(), null, 2));
  showFigures();
  reveal("problem", false);
}

function showReplayAddress(replay?: ReplayAddress): void {
  for (const [name, value] of Object.entries({ replay: replay?.key, token: replay?.token })) {
    if (value) query.set(name, value);
    else query.delete(name);
  }
  showAddress();
}

/** Keeps the address bar, and the link for a second player, pointing at this match. */
function showAddress(): void {
  query.set("preset", preset);
  history.replaceState(null, "", `?${query}`);
  const shared = new URLSearchParams(query);
  shared.delete("name");
  element("invite", HTMLAnchorElement).href = `?${shared}`;
}

function showSliders(): void {
  show("delay-value", `${milliseconds("delay")} ms`);
  show("jitter-value", `±${milliseconds("jitter")} ms`);
}

for (const choice of Object.keys(presets).filter(isPreset)) {
  const button = make("button", choice);
  button.title = presets[choice];
  button.addEventListener("click", () => play(choice));
  element("presets", HTMLElement).append(button);
}
element("problem", HTMLFormElement).addEventListener("submit", (event) => {
  event.preventDefault();
  const key = element("key", HTMLInputElement).value.trim();
  if (key) query.set("key", key);
  enter();
});
onClick("again", () => play(preset));

startLoop({
  update(now) {
    lag.update();
    visit?.update(now);
  },
  draw(now) {
    showSliders(); // A browser restores them with no event, as after Back.
    visit?.draw(now);
  },
});
enter();
