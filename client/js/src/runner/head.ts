/** The newest turn known to have gone out, and when that became known. */
export class Head {
  at = 0;

  constructor(public turn: number) {}

  wentOut(turn: number, now: number): void {
    if (turn > this.turn) this.restart(turn, now);
  }

  /** The server's clock may have stood still until now. */
  restart(turn: number, now: number): void {
    this.turn = Math.max(this.turn, turn);
    this.at = now;
  }
}
