import { type Num, raw, zero } from "./num.js";

export const halfPi = 102944 as Num;
export const pi = 205887 as Num;
export const twoPi = 411775 as Num;

// The work is done with 24 bits after the point, which keeps every product exact in a double.
const fineOne = 0x1000000;
const fineHalfPi = 26353589;
const quarterTurn = 0x40000000;

// Coefficients of the odd powers, highest first: of sin(z·π/2) and of atan(z), for z in [0, 1].
const sineTerms = [-60, 2692, -78547, 1337020, -10837479, 26353589];
const atanTerms = [48087, -271216, 719904, -1263151, 1787824, -2383858, 3354361, -5592374, 16777216];

/** The sine of an angle in radians, within one step. */
export function sin(angle: Num): Num {
  return sineOfPhase(phase(angle));
}

/** The cosine of an angle in radians, within one step. */
export function cos(angle: Num): Num {
  return sineOfPhase((phase(angle) + quarterTurn) | 0);
}

/** The angle of the point (x, y), from −pi to pi and within one step. That of (0, 0) is 0. */
export function atan2(y: Num, x: Num): Num {
  if (x === 0 && y === 0) return zero;
  const across = Math.abs(x);
  const up = Math.abs(y);
  const slope = Math.floor((Math.min(across, up) * 0x200000) / Math.max(across, up)) * 8;
  let angle = oddPolynomial(atanTerms, slope);
  if (up > across) angle = fineHalfPi - angle;
  if (x < 0) angle = 2 * fineHalfPi - angle;
  return coarse(angle, y < 0);
}

/** An angle as a signed part of a turn, in which 2³² is the whole turn. */
function phase(angle: Num): number {
  return (angle * 10430 + Math.trunc((angle * 1586917) / 0x400000)) | 0;
}

function sineOfPhase(phase: number): Num {
  const size = Math.abs(phase);
  const folded = Math.min(size, 2 * quarterTurn - size);
  return coarse(oddPolynomial(sineTerms, folded >> 6), phase < 0);
}

function oddPolynomial(terms: readonly number[], z: number): number {
  const square = Math.floor((z * z) / fineOne);
  let sum = 0;
  for (const term of terms) sum = term + Math.floor((sum * square) / fineOne);
  return Math.floor((sum * z) / fineOne);
}

/** Rounds a fine size to the nearest step, and gives it its sign. */
function coarse(size: number, negative: boolean): Num {
  const steps = (size + 128) >> 8;
  return raw(negative ? -steps : steps);
}
