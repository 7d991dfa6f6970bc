export function count(n: number): string {
  return n.toLocaleString("en");
}

export function plural(n: number, one: string, many = `${one}s`): string {
  return `${count(n)} ${n === 1 ? one : many}`;
}

/** Three digits or so. */
export function rough(n: number): string {
  return n >= 100 ? count(Math.round(n)) : String(Number(n.toFixed(n >= 10 ? 1 : 2)));
}

export function bytes(n: number): string {
  if (n < 1000) return `${Math.round(n)} B`;
  return n < 1e6 ? `${rough(Math.round(n / 100) / 10)} kB` : `${rough(n / 1e6)} MB`;
}

export function milliseconds(ms: number): string {
  return ms < 1000 ? `${rough(ms)} ms` : `${rough(Math.round(ms / 100) / 10)} s`;
}

export function span(seconds: number): string {
  const s = Math.max(0, Math.floor(seconds));
  if (s < 60) return `${s} s`;
  if (s < 3600) return `${Math.floor(s / 60)} min`;
  return s < 86400
    ? `${Math.floor(s / 3600)} h ${Math.floor(s / 60) % 60} min`
    : `${Math.floor(s / 86400)} d`;
}

export function ago(time: string): string {
  return `${span((Date.now() - Date.parse(time)) / 1000)} ago`;
}

export function clock(seconds: number): string {
  return `${Math.floor(seconds / 60)}:${(Math.floor(10 * (seconds % 60)) / 10).toFixed(1).padStart(4, "0")}`;
}

/** A game's own bytes: as text if they read as that, and else in hex. */
export function opaque(data: Uint8Array): string {
  const text = new TextDecoder().decode(data);
  if (!/[\p{Cc}\uFFFD]/u.test(text)) return text;
  return Array.from(data, (byte) => byte.toString(16).padStart(2, "0")).join(" ");
}

export function fromBase64(text: string): Uint8Array {
  return Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
}

export function toBase64(data: Uint8Array): string {
  return btoa(Array.from(data, (byte) => String.fromCharCode(byte)).join(""));
}
