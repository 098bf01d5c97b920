// Approving, forcing, rejecting and undoing, judged by the real tree and the journal.
import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { agent, hasFocus, sentvibe, shows } from "./harness.mjs";

const notes = (op) =>
  sentvibe("-s", "decide", "log", "--json", "--op", op).split("\n").filter(Boolean).map(JSON.parse);

export default async function ({ page, open, picture }) {
  const dialog = page.getByRole("dialog");
  const outcome = page.locator("#outcome");
  agent("decide", "echo one >one.md; echo two >two.md; echo BROKEN >src/notes.md", "Add notes");
  await open("decide");

  await page.getByRole("region", { name: "one.md" }).getByRole("checkbox").check();
  await page.keyboard.press("a");
  await shows(dialog, /changes 1 file.*one\.md.*scores 100/s);
  await picture("approve");
  await page.keyboard.press("Enter");
  await shows(outcome, "Approved.");
  assert.equal(readFileSync("one.md", "utf8"), "one\n");
  assert.ok(!existsSync("two.md"));
  await picture("unscored");

  await page.keyboard.press("r");
  await page.keyboard.type(" ");
  await page.keyboard.press("Control+Enter");
  await page.keyboard.type("It breaks the check");
  await page.keyboard.press("Control+Enter");
  await shows(outcome, "Rejected.");
  assert.deepEqual(
    notes("reject").map(({ reason }) => reason),
    ["It breaks the check"],
  );
  await shows(page.getByRole("list", { name: "Other sandboxes" }), /decide.*rejected/s);

  // Under 70, neither the box nor the reason is enough alone.
  await page.keyboard.press("a");
  const force = dialog.getByRole("checkbox", { name: "Force it" });
  const reason = dialog.getByLabel("Reason");
  const confirm = dialog.getByRole("button", { name: "Force approval" });
  await force.press("Space");
  await confirm.press("Enter");
  await hasFocus(reason);
  await reason.fill("The check is wrong");
  await force.press("Space");
  await confirm.press("Enter");
  await hasFocus(force);
  assert.ok(!existsSync("two.md"));
  await force.press("Space");
  await picture("force");
  await confirm.press("Enter");
  await shows(outcome, "Approved.");
  await shows(page.getByRole("main"), "Nothing is pending");
  await picture("landed");
  assert.ok(existsSync("two.md"));
  assert.deepEqual(
    notes("promote").map(({ how, reason }) => [how, reason ?? null]),
    [
      ["approved", null],
      ["forced", "The check is wrong"],
    ],
  );

  await page.keyboard.press("u");
  await shows(dialog, "changed 2 files");
  await page.keyboard.press("Enter");
  await shows(outcome, "Undone. The change is pending again.");
  await page.getByRole("region", { name: "two.md" }).waitFor();
  assert.deepEqual(["one.md", "two.md"].map(existsSync), [true, false]);
  await picture("undone");
}
