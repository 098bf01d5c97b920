// The sandbox and the real tree move on while a person looks.
import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { agent, shows, write } from "./harness.mjs";

export default async function ({ page, open, audit, picture }) {
  const dialog = page.getByRole("dialog");
  const [outcome, news] = [page.locator("#outcome"), page.locator("#news")];
  const plan = page.getByRole("region", { name: "plan.md" });
  const approveAll = page.getByRole("button", { name: "Approve all" });
  agent("moving", "echo first >plan.md; echo same >other.md");
  await open("moving");
  await page.getByRole("button", { name: "Score it now" }).press("Enter");
  await shows(page.getByRole("region", { name: "Score" }), "100");

  await page.keyboard.press("a");
  await shows(dialog, "changes 2 files");
  agent("moving", "echo second >plan.md");
  await page.keyboard.press("Enter");
  await shows(outcome, "Not approved: the change is no longer the one that was shown.");
  await shows(plan, /written since you looked.*second/s);
  assert.equal(await page.getByText("written since you looked").count(), 1);
  assert.ok(!existsSync("plan.md"));
  await picture("refused");
  audit(409);

  agent("moving", "echo third >plan.md");
  await shows(news, "no longer the one shown here");
  assert.deepEqual(await plan.locator("td.code").allInnerTexts(), ["second"]);
  assert.ok(await approveAll.isDisabled());
  await page.keyboard.press("a");
  assert.equal(await dialog.count(), 0);
  await picture("outdated");

  write("plan.md", "a person's\n");
  await page.keyboard.press(".");
  await shows(page.getByRole("main"), /1 conflict with the real tree.*plan\.md/s);
  await shows(outcome, "This is a newer change.");
  await shows(plan, /a person's.*third/s);
  assert.ok(await approveAll.isDisabled());
  await picture("conflict");
  await page.getByRole("region", { name: "other.md" }).getByRole("checkbox").press("Space");
  await page.keyboard.press("a");
  await shows(dialog, "changes 1 file");
  await page.keyboard.press("Enter");
  await shows(outcome, "Approved.");
  assert.deepEqual(
    ["plan.md", "other.md"].map((path) => readFileSync(path, "utf8")),
    ["a person's\n", "same\n"],
  );
}
