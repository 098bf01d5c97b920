// The token's life in the tab, and the policy that the page is served with.
import assert from "node:assert/strict";
import { agent, sentvibe, shows } from "./harness.mjs";

/** Also shows that the tests would notice a violation. */
async function checkPolicy({ page, take }) {
  const refusal = await page.evaluate(() => {
    try {
      return (document.createElement("div").innerHTML = "<b>");
    } catch (error) {
      return error.name;
    }
  });
  assert.equal(refusal, "TypeError");
  await page.evaluate(
    () =>
      new Promise((resolve) => {
        addEventListener(
          "securitypolicyviolation",
          (event) => event.blockedURI === "inline" && resolve(),
        );
        document.createElement("div").setAttribute("style", "color: red");
      }),
  );
  assert.match(take().join("\n"), /violation: require-trusted-types-for.*violation: style-src/s);
}

/** The server has notices only after a crash or a race, so one is put into a real answer. */
async function checkNotice(page) {
  const addNotice = async (route) => {
    const answer = await (await route.fetch()).json();
    await route.fulfill({ json: { ...answer, notices: ["a file was kept as `x.saved`"] } });
  };
  await page.route("**/sandboxes/access", addNotice, { times: 1 });
  await page.keyboard.press(".");
  await shows(page.locator("#remarks"), "a file was kept as x.saved");
  await shows(page.getByRole("table", { name: "Diff of second.md" }), "2");
  await page.getByRole("button", { name: "Dismiss" }).press("Enter");
  await page.locator("#remarks:empty").waitFor({ state: "attached" });
}

export default async function (tab) {
  const { page, server, open, audit, picture } = tab;
  const dialog = page.getByRole("dialog");
  const approve = page.getByRole("button", { name: /^Approve/ });
  agent("access", "echo 1 >first.md; echo 2 >second.md");
  await open("access");
  const kept = await page.evaluate(() => [
    sessionStorage.length,
    localStorage.length,
    document.cookie,
  ]);
  assert.deepEqual(kept, [1, 0, ""]);
  const headers = (await page.reload()).headers();
  assert.match(headers["content-security-policy"], /default-src 'none'.*frame-ancestors 'none'/);
  await page.getByRole("region", { name: "first.md" }).getByRole("checkbox").press("Space");
  await shows(page.getByRole("table", { name: "Diff of second.md" }), "2");
  audit();
  await checkPolicy(tab);
  await checkNotice(page);

  await page.context().setOffline(true);
  await shows(page.locator("#news"), "The server does not answer");
  await page.context().setOffline(false);
  await page.getByRole("button", { name: "Try again" }).press("Enter");
  await page.locator("#news:empty").waitFor({ state: "attached" });
  audit("ERR_INTERNET_DISCONNECTED");

  sentvibe("token", "--revoke");
  await shows(dialog, /The link has expired.*sentvibe token --role reviewer/s);
  await picture("expired");
  await dialog.getByLabel("Token or link").fill("no token");
  await page.keyboard.press("Enter");
  await shows(dialog, "neither a token nor a link");
  await dialog.getByLabel("Token or link").fill(sentvibe("token", "--role", "agent").trim());
  await page.keyboard.press("Enter");
  await shows(page.getByRole("complementary"), "you can look, but not decide");
  assert.ok(await approve.isDisabled());

  server.link = `${server.url}/#token=${sentvibe("token", "--role", "reviewer").trim()}`;
  await page.goto(server.link);
  await shows(approve.and(page.locator(":enabled")), "Approve 1 chosen");
  assert.equal(page.url(), `${server.url}/#sandbox=access`);
  audit(401);

  await page.evaluate(() => sessionStorage.clear());
  await page.reload();
  await shows(dialog, "This page needs a token");
  await dialog.getByLabel("Token or link").fill(server.link);
  await page.keyboard.press("Enter");
  await shows(page.getByRole("table", { name: "Diff of second.md" }), "2");
}
