/** Raise it whenever the rules in duel.ts change. Players, the referee and the server's module all go by it. */
export const version = "1";
