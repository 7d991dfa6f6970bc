const storageKey = "douki-playground-tab";

/**
 * An id for this tab that outlasts a reload, so that the player gets their seat back. It is in storage
 * only between pages: a duplicated tab would otherwise copy it, and take the seat over.
 */
export const tabId = takeStoredId() ?? randomId();

function takeStoredId(): string | undefined {
  try {
    const stored = sessionStorage.getItem(storageKey);
    sessionStorage.removeItem(storageKey);
    addEventListener("pagehide", () => sessionStorage.setItem(storageKey, tabId));
    return stored ?? undefined;
  } catch {
    return undefined; // The browser forbids storage, so each load is a new player.
  }
}

/** Not crypto.randomUUID, which a page lacks on plain http. */
function randomId(): string {
  const bytes = crypto.getRandomValues(new Uint8Array(16));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}
