// A change of 5,000 files: every one can be reached, and the page holds only a few at a time.
import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { agent, hasFocus, shows } from "./harness.mjs";

export default async function ({ page, open, audit, picture }) {
  const file = (n) => page.locator(`section[aria-label="many/${n}.md"]`);
  const row = (n) => page.locator(`button[title="many/${n}.md"]`);
  agent("large", "mkdir many; for n in {1000..5999}; do echo line $n >many/$n.md; done");
  await open("large");
  await shows(file(1000), "line 1000");
  assert.ok((await page.evaluate(() => document.querySelectorAll("*").length)) < 3000);
  await picture("large");

  await file(1020).evaluate((section) => section.scrollIntoView());
  await page.keyboard.press("j");
  await hasFocus(file(1020));
  await row(1020).press("End");
  await hasFocus(row(5999));
  await shows(file(5999), "line 5999");
  await page.keyboard.press("Space");
  await page.keyboard.press("/");
  await page.keyboard.type("/432");
  await shows(page.locator(".pager"), "1–10 of 10");
  await page.getByLabel("Choose all that match").press("Space");
  await page.keyboard.press("a");
  await shows(page.locator("dialog"), "changes 11 files");
  await page.keyboard.press("Enter");
  await shows(page.locator("#outcome"), "Approved.");
  const expected = [...Array(10).keys()].map((i) => `432${i}.md`).concat("5999.md");
  assert.deepEqual(readdirSync("many").sort(), expected);

  // A page that is fetched late is of the candidate on screen, or is not shown.
  await shows(file(1000), "line 1000");
  agent("large", "echo newer >many/1040.md");
  await page.locator(".pager button:last-child").first().press("Enter");
  await file(1040).getByRole("alert").waitFor();
  await shows(page.locator("#news"), "no longer the one shown here");
  assert.equal(await page.locator("td.code").count(), 0);
  audit(409);

  if (!process.env.SENTVIBE_TEST_SWEEP) return;
  await page.keyboard.press(".");
  await shows(file(1040), "newer");
  await page.getByLabel("Choose all that match").press("Space");
  await file(1040).getByRole("checkbox").press("Space");
  await page.keyboard.press("a");
  await shows(page.locator("dialog"), "changes 4,988 files");
  await page.keyboard.press("Enter");
  await shows(page.locator("#outcome"), "4,988 files");
  assert.equal(readdirSync("many").length, 4999);
}
