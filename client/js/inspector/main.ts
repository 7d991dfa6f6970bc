import { showMatch } from "./match/match.js";
import { showOverview } from "./overview.js";
import { element } from "./page/dom.js";
import { View } from "./page/view.js";
import { showFile, showReplay } from "./replay/replay.js";

const typingPauseMs = 250;

const search = element("search", HTMLInputElement);
const main = element("view", HTMLElement);
let leave = new AbortController();
let typing = 0;
/** The address of a search under way. The focus may have moved on by the time that it is shown. */
let sought: string | undefined;

function route(): void {
  leave.abort();
  leave = new AbortController();
  const view = new View(leave.signal);
  const [, kind, rest = "", clip, slot] = location.hash.split("/").map(decoded);
  const isTyping = document.activeElement === search || location.hash === sought;
  sought = undefined;
  if (!isTyping) {
    clearTimeout(typing);
    search.value = kind === "search" ? rest : "";
    main.replaceChildren();
    element("notice", HTMLElement).replaceChildren();
    main.focus({ preventScroll: true });
  }
  document.title = `${kind === "match" ? `${rest.slice(0, 8)} · ` : ""}Douki inspector`;
  if (kind === "match") showMatch(view, rest.trim().toLowerCase());
  else if (kind === "replay") showReplay(view, rest, Number(clip) || 0, Number(slot) || 0);
  else if (kind === "file") showFile(view);
  else showOverview(view, kind === "search" ? rest.trim() : "");
}

function decoded(part: string): string {
  try {
    return decodeURIComponent(part);
  } catch {
    return part; // It was typed by hand, with a bare %.
  }
}

/** Going back skips what was typed on the way. */
function seek(): void {
  clearTimeout(typing);
  const hash = search.value ? `#/search/${encodeURIComponent(search.value)}` : "#/";
  if (hash !== location.hash) sought = hash;
  if (location.hash.startsWith("#/search/")) location.replace(hash);
  else location.hash = hash;
}

/** The arrows go through the rows of a table, and stay in their column. */
function stepThroughRows(event: KeyboardEvent, from: Element): void {
  const [cell, down] = [from.closest("td"), event.key === "ArrowDown"];
  const row = cell?.parentElement?.[down ? "nextElementSibling" : "previousElementSibling"];
  const target =
    from === search && down
      ? main.querySelector<HTMLElement>("tbody a")
      : row?.children[cell?.cellIndex ?? 0]?.querySelector<HTMLElement>("a, button");
  if (!target) return;
  event.preventDefault();
  target.focus();
}

search.addEventListener("input", () => {
  clearTimeout(typing);
  typing = window.setTimeout(seek, typingPauseMs);
});
addEventListener("keydown", (event) => {
  const from = event.target as Element;
  if (event.ctrlKey || event.metaKey || event.altKey || from.closest("dialog")) return;
  if (event.key === "ArrowDown" || event.key === "ArrowUp") stepThroughRows(event, from);
  else if (event.key === "Enter" && from === search) seek();
  else if (event.key === "/" && !from.matches("input[type=search]")) {
    event.preventDefault();
    search.focus();
    search.select();
  }
});
addEventListener("hashchange", route);
route();
