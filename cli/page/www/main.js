// Starts the page, and ties keys and events to what they do.
/** @import { Shortcut } from "./keys.js" */
import { events } from "./api.js";
import * as app from "./app.js";
import { byId } from "./dom.js";
import { listenForKeys, showKeys } from "./keys.js";
import { passOn } from "./notice.js";
import { askForToken, stopAskingForToken } from "./signin.js";
import { currentToken, takeTokenFromAddress } from "./token.js";

/**
 * The first of two keys goes forward.
 * @param {number} which
 */
const step = (which) => (which ? -1 : 1);

/** @type {Shortcut[]} */
const SHORTCUTS = [
  [["j", "k"], "Next or previous file", (key) => app.review?.changes()?.stepFile(step(key))],
  [
    ["n", "p"],
    "Next or previous finding in the diff",
    (key) => app.review?.changes()?.stepFinding(step(key)),
  ],
  [["x"], "Choose the current file, or leave it out", () => app.review?.changes()?.toggle()],
  [["/"], "Filter the files or the journal", () => app.review?.focusFilter()],
  [["1", "2", "3", "4", "5", "6"], "Go to a tab", (key) => app.review?.tabs.focus(key)],
  [["a"], "Approve all, or the chosen files", () => app.review?.decide("approve")],
  [["r"], "Reject all, or the chosen files", () => app.review?.decide("reject")],
  [["u"], "Undo the last promotion", () => app.review?.decide("undo")],
  [["s"], "Score the change again", app.score],
  [["."], "Show the sandbox as it is now", app.reload],
  [["]", "["], "Next or previous sandbox", (key) => app.stepSandbox(step(key))],
  [["?"], "Show this help", () => showKeys(SHORTCUTS)],
];

takeTokenFromAddress();
listenForKeys(SHORTCUTS);
byId("help").addEventListener("click", () => showKeys(SHORTCUTS));
byId("skip").addEventListener("click", () => byId("main").focus());
events.addEventListener("unauthorized", () => askForToken(app.start));
events.addEventListener("stale", app.poll);
events.addEventListener("notice", (event) => passOn(/** @type {CustomEvent} */ (event).detail));
document.addEventListener(
  "visibilitychange",
  () => !document.hidden && currentToken() && app.poll(),
);

// A new link that is opened in this tab differs only in its fragment, so the page is not reloaded.
addEventListener("hashchange", () => {
  if (!takeTokenFromAddress()) return app.followAddress();
  stopAskingForToken();
  app.start();
});

// What scrolls into view must clear the heading, which stays on top and whose height varies.
new ResizeObserver(([{ target }]) => {
  document.documentElement.style.setProperty("--top", `${target.clientHeight}px`);
}).observe(byId("top"));

if (currentToken()) app.start();
else askForToken(app.start);
