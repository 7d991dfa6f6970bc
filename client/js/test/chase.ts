import { fixed, rng, type smooth, type wire } from "../src/index.js";

const { vec } = fixed;

/** Two hunters chase a prey that wanders. internal/dev/e2e has the same game in Go. */
export class Chase implements smooth.Game {
  /** The prey, and then the hunters by slot. Any later slot takes over the first. */
  bodies: [fixed.Vec, fixed.Vec, fixed.Vec] = [vec.zero, vec.zero, vec.zero];
  score = 0;
  readonly #random: rng.Stream;

  constructor(start: { seed: number }) {
    this.#random = new rng.Stream(start.seed, 0);
  }

  step(turn: wire.Turn): void {
    const random = this.#random.at(turn.turn, 0);
    for (const { value } of turn.draws) this.score += value;
    for (const { slot, ops } of turn.inputs)
      for (const op of ops) this.#stride(slot === 2 ? 2 : 1, op[0] ?? 0);
    this.#stride(0, random.below(256));
    for (const slot of [1, 2] as const) {
      this.bodies[slot] = vec.toward(this.bodies[slot], this.bodies[0], fixed.half);
      if (!vec.within(this.bodies[slot], this.bodies[0], fixed.one)) continue;
      this.score += slot;
      this.bodies[0] = { x: fixed.int(random.between(-20, 20)), y: fixed.int(random.between(-20, 20)) };
    }
  }

  #stride(body: number, heading: number): void {
    const stride = vec.rotate({ x: fixed.one, y: fixed.zero }, fixed.ratio(heading, 40));
    this.bodies[body] = vec.add(this.bodies[body] ?? vec.zero, stride);
  }

  save(): Uint8Array {
    return new Uint8Array(Int32Array.of(...this.bodies.flatMap(({ x, y }) => [x, y]), this.score).buffer);
  }

  load(state: Uint8Array): void {
    const view = new DataView(state.buffer);
    const int = (index: number) => view.getInt32(4 * index, true);
    const body = (index: number) => ({ x: fixed.raw(int(2 * index)), y: fixed.raw(int(2 * index + 1)) });
    this.bodies = [body(0), body(1), body(2)];
    this.score = int(6);
  }
}
