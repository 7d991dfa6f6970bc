/** A binary heap. Every language has this very one, since it decides between paths of equal length. */
export class Queue {
  size = 0;
  readonly #ranks: number[] = [];
  readonly #items: number[] = [];

  push(rank: number, item: number): void {
    let i = this.size++;
    for (let parent = (i - 1) >> 1; i > 0 && (this.#ranks[parent] as number) > rank; parent = (i - 1) >> 1) {
      this.#move(parent, i);
      i = parent;
    }
    this.#ranks[i] = rank;
    this.#items[i] = item;
  }

  pop(): number {
    const ranks = this.#ranks;
    const size = --this.size;
    const top = this.#items[0] as number;
    let i = 0;
    for (let child = 1; child < size; i = child, child = 2 * child + 1) {
      if (child + 1 < size && (ranks[child + 1] as number) < (ranks[child] as number)) child++;
      if ((ranks[child] as number) >= (ranks[size] as number)) break;
      this.#move(child, i);
    }
    this.#move(size, i);
    return top;
  }

  #move(from: number, to: number): void {
    this.#ranks[to] = this.#ranks[from] as number;
    this.#items[to] = this.#items[from] as number;
  }
}
