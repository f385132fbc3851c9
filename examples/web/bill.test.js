const assert = require("node:assert/strict");
const { test } = require("node:test");
const { chromium } = require("playwright");

test("a share is rounded up to the cent", async (t) => {
  const browser = await chromium.launch({ executablePath: process.env.CHROME_BIN });
  t.after(() => browser.close());
  const page = await browser.newPage({ viewport: { width: 640, height: 400 } });

  await page.goto("http://127.0.0.1:3000/");
  await page.getByLabel("Total").fill("100");
  await page.getByLabel("People").fill("3");
  await page.getByRole("button", { name: "Split" }).click();
  const shown = await page.getByText("each").textContent();

  // Before the assertion, so that a failure has its picture too.
  await page.screenshot({ path: "screenshot.png" });
  assert.equal(shown, "33.34 each");
});
