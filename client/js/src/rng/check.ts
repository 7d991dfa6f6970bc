export const maxUint32 = 0xffffffff;

/** Returns value, or throws if it is not a whole number from min to max, as Go's types would ensure. */
export function whole(name: string, value: number, min = 0, max = maxUint32): number {
  if (!Number.isInteger(value) || value < min || value > max) {
    throw new RangeError(`rng: ${name} is ${value}; it must be a whole number from ${min} to ${max}`);
  }
  return value;
}
