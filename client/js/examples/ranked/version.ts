/** Raise it whenever the rules in duel.ts change. The players and the referee go by it. */
export const version = "1";
