/** What a declared map can have for a key. */
export type Key = number | bigint | string;

/** Orders numbers by value, and strings by code point, which is the order of their UTF-8 bytes. */
export function compareKeys(a: Key, b: Key): number {
  if (typeof a !== "string" || typeof b !== "string") return a < b ? -1 : a > b ? 1 : 0;
  let i = 0;
  while (i < a.length && a.charCodeAt(i) === b.charCodeAt(i)) i++;
  return i === a.length || i === b.length ? a.length - b.length : rank(a, i) - rank(b, i);
}

/** A surrogate stands for a code point above every other unit's. */
function rank(text: string, i: number): number {
  const unit = text.charCodeAt(i);
  return unit >= 0xd800 && unit < 0xe000 ? unit + 0x10000 : unit;
}

/**
 * A `Map` that is always walked in the order of its keys. A plain one remembers the order of insertion,
 * which a saved state does not hold, so a game that walked one would differ after a rollback.
 *
 * It may change during a walk, each step of which goes to the least key above the last.
 */
export class SortedMap<K extends Key, V> extends Map<K, V> {
  #keys: K[] = [];

  constructor(entries: Iterable<readonly [K, V]> = []) {
    super();
    for (const [key, value] of entries) this.set(key, value);
  }

  override set(key: K, value: V): this {
    if (!this.has(key)) this.#keys.splice(this.#above(key), 0, key === 0 ? (0 as K) : key); // Never -0.
    return super.set(key, value);
  }

  override delete(key: K): boolean {
    if (this.has(key)) this.#keys.splice(this.#above(key) - 1, 1);
    return super.delete(key);
  }

  override clear(): void {
    this.#keys = [];
    super.clear();
  }

  override *keys(): MapIterator<K> {
    for (let i = 0; i < this.#keys.length; ) {
      const key = this.#keys[i] as K;
      yield key;
      i = this.#keys[i] === key ? i + 1 : this.#above(key);
    }
  }

  override *values(): MapIterator<V> {
    for (const key of this.keys()) yield this.get(key) as V;
  }

  override *entries(): MapIterator<[K, V]> {
    for (const key of this.keys()) yield [key, this.get(key) as V];
  }

  override [Symbol.iterator](): MapIterator<[K, V]> {
    return this.entries();
  }

  override forEach(visit: (value: V, key: K, map: Map<K, V>) => void, self?: unknown): void {
    for (const [key, value] of this) visit.call(self, value, key, this);
  }

  /** The index of the least key above this one. */
  #above(key: K): number {
    let low = 0;
    for (let high = this.#keys.length; low < high; ) {
      const middle = (low + high) >> 1;
      if (compareKeys(this.#keys[middle] as K, key) <= 0) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}
