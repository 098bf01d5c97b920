// Which sandbox is on screen, and keeping watch on the rest.
//
// Only the person replaces a view: by picking a sandbox, by deciding, or by asking for the newer
// one. When the sandbox moves on by itself, the view stays and a notice says so.
/** @import { Notice } from "./notice.js" */
/** @import { Sandbox, Standing, Verdict } from "./types.js" */
import * as api from "./api.js";
import { byId, fill } from "./dom.js";
import { short } from "./format.js";
import { tellNews, tellOutcome } from "./notice.js";
import { empty, explain, failure, told, turns } from "./parts.js";
import { Review } from "./review.js";
import { addressOf, inOrder, nameInAddress, showSandboxes } from "./sandboxes.js";
import { isAskingForToken } from "./signin.js";
import { loadSnapshot } from "./snapshot.js";
import { plain } from "./text.js";

const POLL_MS = 2000;
const HIDDEN_POLL_MS = 20_000;
/** Listing a huge change takes a while, and the server should spend this little of its time so. */
const POLL_SHARE = 0.05;

/** @type {Review | undefined} */
export let review;
/** @type {Sandbox[]} */
let sandboxes = [];
/** @type {string | undefined} The sandbox on screen, or on its way there. */
let current;
let role = "";
let isLoading = false;
let isScoring = false;
/** Once the server is gone, any program may take its port, and must not be sent the token. */
let isCutOff = false;
let timer = 0;
const loadTurn = turns();
const pollTurn = turns();

/**
 * @param {Review | undefined} next
 * @param {Node} [instead]
 */
function present(next, instead) {
  review = next;
  tellNews();
  fill(byId("head"), next?.head);
  fill(byId("view"), next?.body ?? instead);
}

/**
 * Even a view that was asked for may hold another candidate than the person expects.
 * @param {Standing} before
 * @param {Standing} now
 * @returns {Notice | undefined}
 */
function succession(before, now) {
  if (!before.candidate || !now.candidate || before.candidate === now.candidate) return undefined;
  const text = `It replaces candidate ${short(before.candidate)}.`;
  return { tone: "calm", title: "This is a newer change.", text };
}

/**
 * @param {string} name
 * @param {{ notice?: Notice, verdict?: Verdict }} cause
 */
async function open(name, { notice, verdict } = {}) {
  const isLatest = loadTurn();
  const previous = review?.snapshot.name === name ? review : undefined;
  const takesFocus = current !== undefined;
  current = name;
  isLoading = true;
  history.replaceState(null, "", addressOf(name));
  showSandboxes(sandboxes, name);
  tellOutcome();
  present(undefined, empty("Loading…"));
  try {
    const snapshot = await loadSnapshot(name, { seen: previous?.snapshot.status, verdict });
    if (!isLatest()) return;
    /** @param {Notice} outcome */
    const done = (outcome) => open(name, { notice: outcome });
    isCutOff = false;
    present(new Review(snapshot, { mayDecide: () => role === "reviewer", done, score }, previous));
    notice ??= previous && succession(previous.snapshot.status, snapshot.status);
    if (takesFocus) byId("head").querySelector("h1")?.focus();
  } catch (error) {
    if (!isLatest()) return;
    present(
      undefined,
      failure(error, () => open(name)),
    );
  }
  isLoading = false;
  tellOutcome(notice && { ...notice, action: { label: "Dismiss", run: () => tellOutcome() } });
  poll();
}

export const reload = () => current && open(current);

export async function score() {
  const shown = review;
  if (isScoring || !shown?.snapshot.entries.length) return;
  const { name, status } = shown.snapshot;
  isScoring = true;
  tellOutcome({ tone: "calm", title: "Scoring…", text: "The project's checks may take a while." });
  try {
    const verdict = await api.review(name, { candidate: status.candidate });
    const isStillPending = (await api.status(name)).candidate === status.candidate;
    if (review !== shown) return;
    tellOutcome();
    if (isStillPending && !document.querySelector("dialog[open]")) await open(name, { verdict });
  } catch (error) {
    if (review === shown) tellOutcome({ tone: "bad", title: "Not scored.", text: explain(error) });
  } finally {
    isScoring = false;
  }
}

/** @param {Standing} standing */
const gist = ({ rejected, verdict }) => `${rejected} ${verdict?.current ? verdict.score : ""}`;

/**
 * @param {Review} shown
 * @returns {Notice | undefined}
 */
function compare(shown) {
  const { name, status } = shown.snapshot;
  const now = sandboxes.find((sandbox) => sandbox.name === name);
  shown.setOutdated(now?.candidate !== status.candidate);
  const action = { label: "Show it as it is now", run: reload };
  if (!now) return { tone: "bad", title: "This sandbox has been removed.", text: "" };
  if (now.candidate === status.candidate) {
    const title = "This change has a newer verdict or decision.";
    return gist(now) === gist(status)
      ? undefined
      : { tone: "calm", title, text: "Its files are the same.", action };
  }
  if (!status.changes.length)
    return { tone: "calm", title: "A change is pending now.", text: "", action };
  const title = now.changes
    ? "The change is no longer the one shown here."
    : "This change is no longer pending.";
  return {
    tone: "warn",
    title,
    text: "What you see can no longer be approved or rejected.",
    action,
  };
}

/** @param {{ project: string, sandboxes: Sandbox[] }} list */
function showList(list) {
  sandboxes = inOrder(list.sandboxes);
  const waiting = sandboxes.filter((sandbox) => sandbox.waiting).length;
  const project = plain(list.project.replace(/.*\//s, ""));
  document.title = `${waiting ? `(${waiting}) ` : ""}${project} · SentVibe`;
  if (byId("project").textContent !== project)
    fill(byId("project"), project).title = plain(list.project);
  showSandboxes(sandboxes, current);
}

export async function poll() {
  const isLatest = pollTurn();
  const shown = review;
  const started = performance.now();
  clearTimeout(timer);
  if (isAskingForToken() || isCutOff) return;
  try {
    const list = await api.sandboxes();
    if (!isLatest()) return;
    showList(list);
    // An answer from before this view was loaded says nothing about it.
    if (shown === review && !isLoading) tellNews(shown && compare(shown));
    const first = nameInAddress() ?? sandboxes.at(0)?.name;
    if (current === undefined && first) open(first);
    else if (current === undefined) {
      const advice = told("There is no sandbox yet. `sentvibe run -- AGENT` makes one.");
      if (byId("view").textContent !== advice.textContent) present(undefined, empty(advice));
    }
  } catch (error) {
    if (!isLatest() || api.failedAs(error, "unauthorized")) return;
    isCutOff = api.failedAs(error, "unreachable");
    const title = "What you see may be out of date.";
    const action = { label: "Try again", run: start };
    tellNews({ tone: "bad", title, text: explain(error), action });
  }
  const pause = Math.max(
    document.hidden ? HIDDEN_POLL_MS : POLL_MS,
    (performance.now() - started) / POLL_SHARE,
  );
  timer = setTimeout(poll, Math.min(pause, HIDDEN_POLL_MS));
}

/** At first, with each new token, and after the server was lost. */
export async function start() {
  try {
    ({ role } = await api.claims());
  } catch (error) {
    if (api.failedAs(error, "unauthorized")) return;
    if (review) tellOutcome({ tone: "bad", title: "Not connected.", text: explain(error) });
    else present(undefined, failure(error, start));
    return;
  }
  if (isCutOff) tellOutcome();
  isCutOff = false;
  fill(byId("role"), role !== "reviewer" && "An agent's token: you can look, but not decide");
  review?.updateButtons();
  if (current === undefined || review) {
    if (current !== undefined) history.replaceState(null, "", addressOf(current));
    await poll();
  } else await open(current);
}

export function followAddress() {
  const name = nameInAddress();
  if (name && name !== current) open(name);
}

/** @param {number} step */
export function stepSandbox(step) {
  const at = sandboxes.findIndex(({ name }) => name === current);
  const next = sandboxes.at((at + step) % sandboxes.length);
  if (next) location.hash = addressOf(next.name);
}
