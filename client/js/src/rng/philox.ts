const rounds = 10;
const mul0 = 0xd2511f53;
const mul1 = 0xcd9e8d57;
const bump0 = 0x9e3779b9;
const bump1 = 0xbb67ae85;

/** Philox4x32-10: four random 32-bit words that depend on a counter and a key alone. */
export function philox(
  counter: readonly [number, number, number, number],
  key: readonly [number, number],
): [number, number, number, number] {
  let a = counter[0] | 0;
  let b = counter[1] | 0;
  let c = counter[2] | 0;
  let d = counter[3] | 0;
  let k0 = key[0] | 0;
  let k1 = key[1] | 0;
  for (let round = 0; round < rounds; round++) {
    const high0 = highWord(mul0, a);
    const low0 = Math.imul(mul0, a);
    a = highWord(mul1, c) ^ b ^ k0;
    b = Math.imul(mul1, c);
    c = high0 ^ d ^ k1;
    d = low0;
    k0 = (k0 + bump0) | 0;
    k1 = (k1 + bump1) | 0;
  }
  return [a >>> 0, b >>> 0, c >>> 0, d >>> 0];
}

/** The upper half of a 64-bit product, by halves of `a` so that a double holds each step exactly. */
function highWord(a: number, b: number): number {
  const unsigned = b >>> 0;
  const carry = (((a & 0xffff) * unsigned) / 0x10000) >>> 0;
  return (((a >>> 16) * unsigned + carry) / 0x10000) | 0;
}
