import { execFileSync } from "node:child_process";
import { fileURLToPath } from "node:url";

/** Builds the command line, whose room the tests of rules play in. */
export default function setup(): void {
  const root = fileURLToPath(new URL("../../..", import.meta.url));
  if (!process.env.DOUKI_COMMAND)
    execFileSync("go", ["build", "-o", ".build/douki", "./cmd/douki"], { cwd: root });
  process.env.DOUKI_COMMAND ||= `${root}.build/douki`;
}
