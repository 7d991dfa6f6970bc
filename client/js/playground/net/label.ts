import type { smooth } from "douki";

/** The parts of a match's label that the playground reads. A section that is off is null. */
export interface Label {
  readonly tick_rate: number;
  readonly max_players: number;
  readonly lockstep: object | null;
  readonly world: WorldRules | null;
}

export interface WorldRules {
  readonly authority: "client" | "server";
  readonly hits: "off" | "server" | "attacker" | "victim";
  readonly map?: string;
  readonly cell_size: number;
  readonly max_speed: number;
  readonly bounds: readonly [number, number, number, number];
}

/** The playground's worlds begin at (0, 0), and bounds include their edges. */
export function sizeOf({ bounds: [, , maxX, maxY] }: WorldRules): smooth.Point {
  return { x: maxX + 1, y: maxY + 1 };
}
