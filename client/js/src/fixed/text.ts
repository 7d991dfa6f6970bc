import { max, min, type Num, one, raw } from "./num.js";

const decimal = /^[ \t\r\n]*([+-]?)(?=\.?\d)(\d*)(?:\.(\d*))?[ \t\r\n]*$/;

/** The number nearest to a decimal such as "-12.375", found without floats. Throws on anything else. */
export function parse(text: string): Num {
  const parts = decimal.exec(text);
  if (!parts) throw new SyntaxError(`fixed: ${JSON.stringify(text)} is not a decimal number such as -12.375`);
  const [, sign, whole = "", fraction = ""] = parts;
  const size = Number(whole) * one + fractionSteps(fraction);
  const steps = sign === "-" ? -size : size;
  if (steps < min || steps > max) {
    throw new RangeError(`fixed: ${JSON.stringify(text)} is outside the range -32768 to 32767.99998`);
  }
  return raw(steps);
}

/** The shortest decimal that `parse` turns back into a. */
export function format(a: Num): string {
  const size = Math.abs(a);
  const whole = `${a < 0 ? "-" : ""}${Math.floor(size / one)}`;
  const steps = size % one;
  if (steps === 0) return whole;
  for (let places = 1, scale = 10; ; places++, scale *= 10) {
    const digits = String(Math.round((steps * scale) / one)).padStart(places, "0");
    if (digits.length === places && fractionSteps(digits) === steps) return `${whole}.${digits}`;
  }
}

/** Divides by ten from the last digit to the first, in half steps, which rounds any length correctly. */
function fractionSteps(digits: string): number {
  let halves = 0;
  for (let i = digits.length - 1; i >= 0; i--) {
    halves = Math.floor((halves + Number(digits[i]) * 2 * one) / 10);
  }
  return (halves + 1) >> 1;
}
