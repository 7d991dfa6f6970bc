// Douki's socket in a browser, which the playground keeps off. The arguments end with a proxy's address and the bundle of test/e2e/cuts.ts.
import { open, run } from "./browser.mjs";

await run({
  async "nothing is lost when Douki's socket is cut"() {
    const page = await open(`${process.argv[4]}/healthcheck`);
    await page.addScriptTag({ path: process.argv[5] });
    await page.evaluate(() => cuts.inPage());
  },
});
