// Prints openskill.json. Run it in a folder where `npm install openskill` has been run.
import { rate, rating } from "openskill";

let seed = 1;
const below = (bound) => (seed = (seed * 48271) % 2147483647) % bound;
const list = (length, make) => Array.from({ length }, make);

const cases = list(40, (_, n) => {
  const count = 2 + (n % 5);
  const player = () => (n < 5 ? rating() : { mu: below(50), sigma: 0.5 + below(8) });
  const teams = list(count, () => ({ players: list(1 + (n % 2) * below(4), player), place: 1 + below(count) }));
  const rated = rate(teams.map(({ players }) => players), { rank: teams.map(({ place }) => place) });
  return JSON.stringify({ teams, rated });
});
console.log(`[\n${cases.join(",\n")}\n]`);
