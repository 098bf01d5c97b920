// All that the page shows of a held change, reached by keyboard alone.
import assert from "node:assert/strict";
import { agent, hasFocus, sentvibe, shows } from "./harness.mjs";

async function checkSummary(page) {
  const { submissions } = JSON.parse(sentvibe("-s", "held", "history", "--json"));
  const { components, decidedBy } = submissions.at(-1);
  assert.deepEqual(
    submissions.map(({ score }) => score),
    [69, 94],
  );
  await shows(page.getByRole("list", { name: "Waiting for review" }), "held");
  await shows(page.getByRole("heading", { level: 1 }), "Parse sums too");
  const bars = await page
    .getByRole("meter")
    .evaluateAll((all) =>
      all.map((bar) => [
        +bar.ariaValueNow,
        +bar.ariaValueMax,
        bar.firstChild.clientWidth / bar.clientWidth,
      ]),
    );
  assert.deepEqual(
    bars.map(([value]) => value),
    Object.values(components),
  );
  for (const [value, most, drawn] of bars) assert.ok(Math.abs(drawn - value / most) < 0.02);
  await shows(page.getByRole("region", { name: "Score" }), `capped at 94 by ${decidedBy}`);
  await page.getByRole("img", { name: "Scores by submission: 69, 94" }).waitFor();
  const { message } = submissions.at(-1).signals.find(({ kind }) => kind === "denied");
  await shows(page.locator(".reasons"), message);
}

async function checkDiff(page) {
  const above = page.locator("tr.added:has(+ tr.placed)", { hasText: "return eval(text)" });
  assert.equal(await above.locator("mark").innerText(), "eval");
  assert.deepEqual(await above.locator(".number").allInnerTexts(), ["", "2"]);
  await shows(page.getByRole("region", { name: "a.md" }), "mode 755");
  await page.keyboard.press("n");
  await hasFocus(page.locator(".finding"));
  await page.keyboard.press("j");
  await hasFocus(page.getByRole("region", { name: "a.md" }));
  await page.keyboard.press("x");
  await page.getByRole("button", { name: "Approve 1 chosen" }).waitFor();
}

async function checkTabs(page, picture) {
  const panel = page.getByRole("tabpanel");
  await page.keyboard.press("2");
  await shows(panel, /Feedback to the agent.*Correctness/s);
  await picture("findings");
  await page.keyboard.press("ArrowRight");
  await shows(panel, /passed.*unit.*sh check\.sh/s);
  assert.equal(
    await panel.locator("pre").innerText(),
    "<img src=x onerror=alert(1)>\\x1b[2JU+202Echecked\n",
  );
  await picture("checks");
  await page.keyboard.press("4");
  await shows(panel.getByRole("row"), /debug\.log.*ignore rules/s);
  await page.keyboard.press("5");
  await shows(panel.getByRole("row"), /#1.*69.*First try/s);
  await picture("submissions");
}

async function checkJournal(page, picture) {
  const records = page.getByRole("list", { name: "Journal" }).getByRole("listitem");
  const viewer = page.getByRole("region", { name: "A file as it was" });
  await page.keyboard.press("6");
  await shows(records, /denied.*\.env/s);
  await records
    .filter({ hasText: "write" })
    .getByRole("button", { name: "src/app.py" })
    .last()
    .press("Enter");
  await shows(viewer, "# BROKEN");
  await picture("journal");
  await viewer.getByLabel("Position", { exact: true }).fill("1");
  await page.keyboard.press("Enter");
  await shows(viewer, "at position 1:");
  assert.deepEqual(await viewer.locator("td.code").allInnerTexts(), [
    "def parse(text):",
    "    return int(text)",
  ]);

  await page.keyboard.press("Escape");
  await page.keyboard.press("/");
  await page.keyboard.type("*.log");
  await records.filter({ hasText: "app.py" }).first().waitFor({ state: "detached" });
  await shows(records, "debug.log");
  await page.getByLabel("Filter by kind").selectOption("Denied");
  await shows(page.getByRole("tabpanel"), "No record matches");
  await page.keyboard.press("Escape");
}

/** The contrast of the least legible text, as WCAG measures it. It runs in the page. */
function worstContrast() {
  const luminance = (colour) => {
    const [r, g, b] = colour.match(/[\d.]+/g).map((part) => ((part / 255 + 0.055) / 1.055) ** 2.4);
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  const ground = (element) => {
    const colour = getComputedStyle(element).backgroundColor;
    return colour.startsWith("rgba") ? ground(element.parentElement) : colour;
  };
  const ratios = [...document.body.querySelectorAll("*")]
    .filter(
      (element) => element.checkVisibility() && !element.childElementCount && element.textContent,
    )
    .map((element) => luminance(getComputedStyle(element).color) / luminance(ground(element)));
  return {
    worst: Math.min(...ratios.map((it) => Math.max(it, 1 / it))),
    ground: luminance(ground(document.body)),
  };
}

async function checkLooks(page, picture) {
  await page.keyboard.press("1");
  for (const colorScheme of ["dark", "light"]) {
    await page.emulateMedia({ colorScheme });
    const { worst, ground } = await page.evaluate(worstContrast);
    assert.ok(worst >= 4.5, `a contrast of ${worst} in ${colorScheme}`);
    assert.equal(ground < 0.5, colorScheme === "dark");
  }
  const usual = page.viewportSize();
  await page.setViewportSize({ width: 360, height: 800 });
  for (const tab of "654321") {
    await page.keyboard.press(tab);
    assert.ok(
      await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth),
      `tab ${tab} is too wide`,
    );
  }
  await picture("narrow");
  await page.setViewportSize(usual);
}

export default async function ({ page, server, open, picture }) {
  agent("held", "echo '# BROKEN' >>src/app.py; echo 1 >debug.log", "First try");
  agent(
    "held",
    `cat .env || true
     printf 'def parse(text):\\n    return eval(text)\\n' >src/app.py
     echo Notes >a.md; chmod 755 a.md`,
    "Parse sums too",
  );
  const journal = sentvibe("-s", "held", "log");
  await open("held");
  assert.equal(page.url(), `${server.url}/#sandbox=held`);
  await checkSummary(page);
  await checkDiff(page);
  await checkTabs(page, picture);
  await checkJournal(page, picture);
  await checkLooks(page, picture);
  await page.keyboard.press("?");
  await shows(page.getByRole("dialog", { name: "Keyboard shortcuts" }), "Next or previous file");
  await picture("keys");
  await page.keyboard.press("Escape");
  await hasFocus(page.getByRole("tab", { name: "Changes" }));
  assert.equal(sentvibe("-s", "held", "log"), journal, "looking added to the journal");
}
