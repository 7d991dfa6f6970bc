// All that the page can change. Each asks first; the server logs it.
import { type Content, element, h, render } from "./page/dom.js";
import { button, theirs } from "./page/parts.js";
import type { View } from "./page/view.js";
import { admin, type Label, messageOf, type Node } from "./server.js";

const noticeMs = 6000;
let noticeTimer = 0;

export interface User {
  readonly user_id: string;
  readonly username: string;
}

interface Question {
  readonly action: string;
  readonly request: object;
  readonly title: Content;
  readonly outcome: string;
  /** Their values join the request, by their names. */
  readonly fields?: Content;
  readonly done: Content;
}

function notify(text: Content): void {
  const notice = element("notice", HTMLElement);
  render(notice, text);
  clearTimeout(noticeTimer);
  noticeTimer = window.setTimeout(() => render(notice, undefined), noticeMs);
}

function ask(view: View, verb: string, { action, request, title, outcome, fields, done }: Question): void {
  const dialog = element("question", HTMLDialogElement);
  const submit = async (event: SubmitEvent) => {
    event.preventDefault();
    const typed = Object.fromEntries(new FormData(event.target as HTMLFormElement));
    show(true);
    try {
      await admin(action, { ...typed, ...request });
      dialog.close();
      notify(done);
      view.refresh();
    } catch (error) {
      show(false, messageOf(error));
    }
  };
  const show = (busy: boolean, problem?: string) =>
    render(
      dialog,
      h(
        "form",
        { onsubmit: busy ? (event: Event) => event.preventDefault() : submit },
        h("h2", { id: "question-title" }, title),
        h("p", {}, outcome),
        fields,
        h("p.bad", { role: "alert" }, problem),
        // Cancel is first, and so has the focus: a stray Enter changes nothing.
        h(
          "div.buttons",
          {},
          button("Cancel", () => dialog.close()),
          h("button.danger", { type: "submit", "aria-disabled": busy }, busy ? "Working…" : verb),
        ),
      ),
    );
  dialog.replaceChildren();
  show(false);
  dialog.showModal();
}

function offer(view: View, verb: string, question: Question): Content {
  return button(verb, () => ask(view, verb, question), { class: "action" });
}

export function endMatch(view: View, key: string, label: Label): Content {
  return offer(view, "End match", {
    action: "end",
    request: { key },
    title: ["End ", theirs(label.zone || label.preset || "match"), ` ${key.slice(0, 8)}?`],
    outcome: label.zone
      ? "Its players are sent away, and the zone's world is lost. Its characters stay."
      : "Its players are sent away, and it cannot be resumed. Its replay is kept.",
    done: "The match has ended.",
  });
}

export function removePlayer(view: View, key: string, { user_id, username }: User): Content {
  return offer(view, "Remove", {
    action: "remove",
    request: { key, user_id },
    title: ["Remove ", theirs(username), " from this match?"],
    outcome: "They lose their seat. Their account and their other matches are not touched.",
    done: [theirs(username), " is removed."],
  });
}

export function banUser(view: View, { user_id, username }: User): Content {
  return offer(view, "Ban", {
    action: "ban",
    request: { user_id },
    title: ["Ban ", theirs(username), "?"],
    outcome: "They leave every match, and cannot sign in. Their character and their replays stay.",
    done: [theirs(username), " is banned."],
  });
}

export function unbanUser(view: View, { user_id, username }: User): Content {
  return offer(view, "Lift ban", {
    action: "unban",
    request: { user_id },
    title: ["Lift any ban of ", theirs(username), "?"],
    outcome: "They can sign in and play again.",
    done: [theirs(username), " is not banned."],
  });
}

export function moveCharacter(view: View, { user_id, username }: User, preset = ""): Content {
  return offer(view, "Move character", {
    action: "move",
    request: { user_id },
    title: ["Move the character of ", theirs(username), "?"],
    outcome: "A player who is in play travels there now. Any other is there at their next login.",
    fields: [
      h(
        "label",
        {},
        "Preset",
        h("input", { name: "preset", value: preset, required: true, autocomplete: "off" }),
      ),
      h(
        "label",
        {},
        "Zone",
        h("input", { name: "zone", placeholder: "The preset's own", autocomplete: "off" }),
      ),
    ],
    done: "The character has moved.",
  });
}

export function drainNode(view: View, { id, name, draining }: Node): Content {
  return offer(view, draining ? "Undrain" : "Drain", {
    action: draining ? "undrain" : "drain",
    request: { node: id },
    title: draining ? `Put ${name} back in service?` : `Drain ${name}?`,
    outcome: draining
      ? "It takes new matches again."
      : "It takes no new match, and hands its durable ones over. The others may finish.",
    done: draining ? `${name} takes new matches.` : `${name} takes no new matches.`,
  });
}

export function revokeReplay(view: View, key: string): Content {
  return offer(view, "Revoke sharing", {
    action: "revoke",
    request: { key },
    title: `Revoke the shared replay of ${key.slice(0, 8)}?`,
    outcome:
      "Its token stops working. Its players can still watch it, and can share it again under a new token.",
    done: "The token no longer works.",
  });
}
