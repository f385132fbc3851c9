// Puts Debian's Chromium where Playwright looks for the browsers that it would
// download, so that chromium.launch() needs no options.
const fs = require("node:fs");
const path = require("node:path");
const { chromium } = require("playwright");

const full = chromium.executablePath();
const headless = full
  .replace("/chromium-", "/chromium_headless_shell-")
  .replace(/\/chrome-(linux[^/]*)\/chrome$/, "/chrome-headless-shell-$1/chrome-headless-shell");

for (const link of [full, headless]) {
  fs.mkdirSync(path.dirname(link), { recursive: true });
  fs.symlinkSync("/usr/bin/chromium", link);
}

// A Playwright that looks elsewhere fails the build, and not a user's check.
chromium.launch().then((browser) => browser.close());
