// Names, code and words that look like markup, or that hide something, are shown for what they are.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { agent, shows } from "./harness.mjs";

const EDITS = String.raw`
echo '<script>alert(1)</script>' >'<img src=x onerror=alert(1)>.md'
printf 'a\342\200\256b\342\200\213c\033d\302\240e\tf\r\n\303\251\360\237\230\200 \377\n' >hidden.md
echo 1 >$'two\nlines\342\200\256.md'
printf '# x\ry\n' >return.md
sed -i 1,4d src/old.py
echo ff >$'odd\377.md'
echo fe >$'odd\376.md'
printf 'a\0b' >blob.bin
mkdir empty
ln -s /etc/passwd link
{ seq 450; printf '%03000d!\n' 0; } >long.md`;

export default async function ({ page, open, picture }) {
  const file = (name) => page.locator(`section[aria-label*=${JSON.stringify(name)}]`);
  const lines = (name) => file(name).locator("td.code").allTextContents();
  agent("text", EDITS, "<b>Bold</b> \u202eclaims");
  await open("text");
  await shows(file("<img src=x onerror=alert(1)>.md"), "<script>alert(1)</script>");
  assert.equal(
    await page.getByRole("heading", { level: 1 }).innerText(),
    "<b>Bold</b> U+202Eclaims",
  );
  assert.deepEqual(await lines("hidden.md"), ["aU+202EbU+200Bc\\x1bdU+00A0e\tf\\r", "é😀 \\xff"]);
  await shows(file("two<\\n>lines<U+202E>.md"), "two\\nlinesU+202E.md");
  assert.deepEqual([await lines("odd<\\xff>"), await lines("odd<\\xfe>")], [["ff"], ["fe"]]);
  assert.equal(await file("hidden.md").locator(".quiet").textContent(), "\\r");
  assert.equal(await file("return.md").locator(".invisible:not(.quiet)").textContent(), "\\r");
  await shows(file("src/old.py").locator("tr:has(+ tr.placed)"), "def gone():");
  await shows(file("blob.bin"), "Binary or too large to show: 3 bytes");
  await shows(file("empty"), "A new directory");
  await shows(file("link"), /A new symlink.*\/etc\/passwd/s);
  await picture("text");

  await file("long.md").getByRole("button", { name: "goes on after 400 lines" }).press("Enter");
  await file("long.md").getByRole("button", { name: "more characters" }).press("Enter");
  assert.deepEqual((await lines("long.md")).slice(399, 401), ["400", "401"]);
  assert.equal((await lines("long.md")).at(-1), `${"0".repeat(3000)}!`);

  for (const tab of "23456") await page.keyboard.press(tab);
  await page
    .getByRole("tabpanel")
    .getByRole("button", { name: /odd.*xfe/ })
    .first()
    .press("Enter");
  await shows(page.getByRole("table", { name: "Contents" }), "fe");
  assert.equal(await page.locator("main :is(img, script, b)").count(), 0);
  assert.doesNotMatch(await page.content(), /[\u202e\u200b]/);

  await page.keyboard.press("1");
  await file("odd<\\xfe>").getByRole("checkbox").press("Space");
  await page.keyboard.press("a");
  await shows(page.getByRole("dialog"), "changes 1 file");
  await page.keyboard.press("Enter");
  await shows(page.locator("#outcome"), "Approved.");
  const landed = ["\xfe", "\xff"].map((byte) => existsSync(Buffer.from(`odd${byte}.md`, "latin1")));
  assert.deepEqual(landed, [true, false]);
}
