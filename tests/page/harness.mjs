// The real program and a real browser, for the project in the working directory.
// SENTVIBE is the program, and SENTVIBE_TEST_MODULES the node_modules with playwright-core.
import assert from "node:assert/strict";
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname } from "node:path";
import { createInterface } from "node:readline";

const { SENTVIBE, SENTVIBE_TEST_MODULES, SENTVIBE_TEST_TIME_LIMIT = 90 } = process.env;
const { chromium } = createRequire(`${SENTVIBE_TEST_MODULES}/`)("playwright-core");

const OFFLINE = [
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-quic",
  "--disable-sync",
  "--no-first-run",
  "--no-proxy-server",
  "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
];

/** Its standard output. Being held is no failure here. */
export function sentvibe(...words) {
  const { status, stdout, stderr } = spawnSync(SENTVIBE, words, {
    encoding: "utf8",
    maxBuffer: Infinity,
  });
  assert.ok([0, 1, 3].includes(status), `sentvibe ${words.join(" ")}: ${status}\n${stderr}`);
  return stdout;
}

export function write(path, text) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
}

/** An agent's work: a shell script in a sandbox. It is submitted if it has an intent. */
export function agent(sandbox, script, intent) {
  const how = intent ? ["--intent", intent] : ["--no-gate"];
  sentvibe("-s", sandbox, "run", "--net", "none", ...how, "--", "bash", "-ec", script);
}

export async function serve() {
  const server = spawn(SENTVIBE, ["serve", "--port", "0", "--json"], {
    stdio: ["ignore", "pipe", "inherit"],
  });
  const ended = once(server, "exit");
  process.on("exit", () => server.kill());
  const [line] = await Promise.race([once(createInterface(server.stdout), "line"), ended]);
  assert.equal(typeof line, "string", "sentvibe serve ended before it was ready");
  const stop = async () => {
    server.kill();
    assert.deepEqual(await ended, [0, null]);
  };
  return { ...JSON.parse(line), stop };
}

export function launch() {
  const executablePath = execFileSync("sh", ["-c", "command -v chromium"]).toString().trim();
  const frugal = ["--disable-gpu", "--disable-smooth-scrolling"];
  return chromium.launch({ executablePath, args: [...frugal, ...OFFLINE] });
}

/**
 * A tab that notes every console error, exception, policy violation and request to another origin.
 * `audit` fails on any since it was last called. The browser logs each refusal of the server as an
 * error too, so a test names the statuses that it provoked.
 */
export async function openTab(browser, origin, options = {}) {
  const context = await browser.newContext({ viewport: { width: 1280, height: 800 }, ...options });
  const page = await context.newPage();
  const faults = [];
  page.setDefaultTimeout(SENTVIBE_TEST_TIME_LIMIT * 1000);
  page.on("pageerror", (error) => faults.push(`exception: ${error.stack}`));
  page.on("dialog", (dialog) => faults.push(`dialog: ${dialog.message()}`) && dialog.dismiss());
  page.on("console", (message) => {
    if (["error", "warning"].includes(message.type())) faults.push(message.text());
  });
  context.on("request", (request) => {
    if (new URL(request.url()).origin !== origin) faults.push(`request to ${request.url()}`);
  });
  await page.addInitScript(() =>
    addEventListener("securitypolicyviolation", (event) =>
      console.error(`policy violation: ${event.effectiveDirective}`),
    ),
  );
  const take = () => faults.splice(0);
  const audit = (...provoked) => {
    const isProvoked = (text) =>
      text.startsWith("Failed to load resource") && provoked.some((it) => text.includes(it));
    assert.deepEqual(
      take().filter((text) => !isProvoked(text)),
      [],
    );
  };
  return { page, audit, take };
}

/** Waits until the locator's element has that text. */
export const shows = (locator, text) => locator.filter({ hasText: text }).first().waitFor();

/** Waits until it has the focus. */
export const hasFocus = (locator) => locator.and(locator.page().locator(":focus")).waitFor();
