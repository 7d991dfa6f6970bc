// The 64-bit integer arithmetic of the Go and C# kits, done exactly without BigInt, which is far slower.

/** Rounds toward zero and stops at the ends of the signed 32-bit range. NaN, from 0/0, gives 0. */
export function saturate(value: number): number {
  return Math.max(-0x80000000, Math.min(0x7fffffff, value)) | 0;
}

/**
 * Mends a sum of products that doubles have rounded, given the same sum's low 32 bits from Math.imul.
 * The result is exact below 2⁵², and above that keeps its sign and size.
 */
function mend(rounded: number, low: number): number {
  return rounded + ((low - rounded) | 0);
}

/** a·b + c·d + e·f, for integers up to 2³¹ in size. */
export function productSum(a: number, b: number, c: number, d: number, e = 0, f = 0): number {
  return mend(a * b + c * d + e * f, Math.imul(a, b) + Math.imul(c, d) + Math.imul(e, f));
}

/** x² + y² + z² − r², for integers up to 2³² in size. */
export function excess(x: number, y: number, r: number, z = 0): number {
  return mend(
    x * x + y * y + z * z - r * r,
    Math.imul(x, x) + Math.imul(y, y) + Math.imul(z, z) - Math.imul(r, r),
  );
}

/** The square root of x² + y² + z², rounded down. Math.sqrt only gives the first guess. */
export function hypot(x: number, y: number, z = 0): number {
  let root = Math.floor(Math.sqrt(x * x + y * y + z * z));
  while (excess(x, y, root, z) < 0) root--;
  while (excess(x, y, root + 1, z) >= 0) root++;
  return root;
}
