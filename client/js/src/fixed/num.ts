import { productSum, saturate } from "./wide.js";

declare const brand: unique symbol;

/**
 * A fixed-point number, from −32768 to just under 32768. Compare with `<` and `===`, but calculate with
 * this module's functions: the type keeps a float from slipping in. It fits an Int32Array.
 */
export type Num = number & { readonly [brand]: true };

export const zero = 0 as Num;
export const half = 0x8000 as Num;
export const one = 0x10000 as Num;
export const min = -0x80000000 as Num;
export const max = 0x7fffffff as Num;

/** The number made of this many steps of 1/65536, as read back from storage. */
export function raw(steps: number): Num {
  return (steps | 0) as Num;
}

/** A whole number. */
export function int(n: number): Num {
  return ratio(n, 1);
}

/** The fraction numerator/denominator, of signed 32-bit integers. */
export function ratio(numerator: number, denominator: number): Num {
  if ((numerator | 0) !== numerator || (denominator | 0) !== denominator) {
    throw new RangeError(`fixed: ${numerator}/${denominator} is not made of 32-bit integers; use parse`);
  }
  return div(raw(numerator), raw(denominator));
}

/** a + b, wrapping. */
export function add(a: Num, b: Num): Num {
  return raw(a + b);
}

/** a − b, wrapping. */
export function sub(a: Num, b: Num): Num {
  return raw(a - b);
}

/** −a, wrapping. */
export function neg(a: Num): Num {
  return raw(-a);
}

/** a without its sign. */
export function abs(a: Num): Num {
  return saturate(Math.abs(a)) as Num;
}

/** a·b. A product too large for a double to hold exactly is far beyond `max` anyway. */
export function mul(a: Num, b: Num): Num {
  return saturate((a * b) / one) as Num;
}

/** a/b. Dividing by zero gives `min`, 0 or `max`, by the sign of a. */
export function div(a: Num, b: Num): Num {
  return saturate((a * one) / b) as Num;
}

/** a·b/c, with no overflow or rounding in between. */
export function mulDiv(a: Num, b: Num, c: Num): Num {
  const guess = (a * b) / c;
  if (!(Math.abs(guess) < 0x80000001)) return saturate(guess) as Num;
  // The guess may have been rounded across a whole number; the remainder tells.
  const size = Math.trunc(Math.abs(guess));
  const remainder = productSum(Math.abs(a), Math.abs(b), -size, Math.abs(c));
  return saturate(Math.sign(guess) * (size + Math.floor(remainder / Math.abs(c)))) as Num;
}

/** The minimum of a and b. */
export function lesser(a: Num, b: Num): Num {
  return Math.min(a, b) as Num;
}

/** The maximum of a and b. */
export function greater(a: Num, b: Num): Num {
  return Math.max(a, b) as Num;
}

/** The nearest number from low to high, or high if that is below low. */
export function clamp(a: Num, low: Num, high: Num): Num {
  return lesser(greater(a, low), high);
}

/** a at a share of 0 and b at `one`, with no overflow in between. Other shares go on along that line. */
export function lerp(a: Num, b: Num, share: Num): Num {
  return saturate(a + Math.trunc(((b - a) * share) / one)) as Num;
}

/** The square root, or 0 for a negative number. */
export function sqrt(a: Num): Num {
  if (a <= 0) return zero;
  // Rounding to the nearest forgives an engine whose Math.sqrt is off in the last place.
  const root = Math.round(Math.sqrt(a * one));
  return raw(root * root > a * one ? root - 1 : root);
}

/** The greatest whole number that is not above a. */
export function floor(a: Num): number {
  return a >> 16;
}

/** The nearest whole number, with halves away from zero. */
export function round(a: Num): number {
  return ((a + (a < 0 ? -half : half)) / one) | 0;
}

/** a as a float, for drawing. Never feed the result back into the game's state. */
export function float(a: Num): number {
  return a / one;
}
