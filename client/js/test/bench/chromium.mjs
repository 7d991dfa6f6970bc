// node chromium.mjs CHROMIUM BUNDLE PLAN
// Runs the bundle of page.ts. It prints true once the matches run, waits for its input to end, and prints the latencies.
import { text } from "node:stream/consumers";
import { chromium } from "playwright-core";

const [executablePath, bundle, planText] = process.argv.slice(2);
const plan = JSON.parse(planText);

const browser = await chromium.launch({ executablePath, args: ["--disable-gpu"] });
try {
  const page = await browser.newPage({ permissions: ["local-network-access"] });
  // A page needs a secure origin for WebTransport. Nothing listens at this one.
  const origin = "http://localhost/";
  await page.route(origin, (route) => route.fulfill({ contentType: "text/html", body: "" }));
  await page.goto(origin);
  await page.unrouteAll();
  await page.addScriptTag({ path: bundle });
  await page.evaluate((plan) => players.open(plan), plan);
  console.log(true);
  await text(process.stdin);
  console.log(JSON.stringify(await page.evaluate((plan) => players.exchange(plan), plan)));
} finally {
  await browser.close();
}
