// A server with the key "another key", which lets clients choose only presets.
import { run, sees, visit } from "./browser.mjs";

let page;

await run({
  async "a wrong server key is explained"() {
    page = await visit({});
    await sees(page, "#problem", "socket.server_key");
  },
  async "with the right one, the refused config is explained"() {
    await page.fill("#key", "another key");
    await page.press("#key", "Enter");
    await sees(page, "#problem", "DOUKI_CLIENT_CONFIG=any");
  },
});
