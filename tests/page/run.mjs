// Usage: node run.mjs SCENARIO...
//
// Fills the working directory with a small project, serves it, and plays the scenarios in one
// browser. Each has sandboxes and files of its own. With SENTVIBE_TEST_PICTURES set to a directory,
// they leave screenshots there.
import { launch, openTab, serve, shows, write } from "./harness.mjs";

const CHECK = `printf '<img src=x onerror=alert(1)>\\033[2J\\342\\200\\256checked\\n'
! grep -rs BROKEN src
`;

write("check.sh", CHECK);
write(
  ".sentvibe/config.json",
  JSON.stringify({ autoPromote: false, checks: { unit: "sh check.sh" }, denyRead: [".env"] }),
);
write(".env", "KEY=1\n");
write(".gitignore", "*.log\n");
write("src/app.py", "def parse(text):\n    return int(text)\n");
write("src/old.py", "def gone():\n    return 1\n\n\ndef kept():\n    return 2\n");

const server = await serve();
const browser = await launch();
const tab = await openTab(browser, server.url);
const pictures = process.env.SENTVIBE_TEST_PICTURES;

async function picture(name) {
  for (const colorScheme of pictures ? ["dark", "light"] : []) {
    await tab.page.emulateMedia({ colorScheme });
    await tab.page.screenshot({ path: `${pictures}/${name}-${colorScheme}.png` });
  }
}

/** The first time by the link, and then as the list of sandboxes does it. */
async function open(sandbox) {
  const base = tab.page.url().startsWith(server.url) ? `${server.url}/#` : `${server.link}&`;
  await tab.page.goto(`${base}sandbox=${sandbox}`);
  await shows(tab.page.locator(".title"), `Sandbox ${sandbox}`);
}

try {
  for (const name of process.argv.slice(2)) {
    const { default: play } = await import(`./${name}.mjs`);
    await play({ ...tab, server, open, picture });
    tab.audit();
    console.log(`played ${name}`);
  }
} catch (error) {
  console.error(tab.take().join("\n"), await tab.page.locator("body").innerText());
  await picture("failure");
  throw error;
} finally {
  await browser.close();
  await server.stop();
}
