// A person's three decisions. Each names what was on screen, so the server refuses any other.
/** @import { Child } from "./dom.js" */
/** @import { Notice } from "./notice.js" */
/** @import { Snapshot } from "./snapshot.js" */
/** @import { Change, Named, Verdict } from "./types.js" */
import * as api from "./api.js";
import { Question } from "./dialog.js";
import { el, fill } from "./dom.js";
import { costTag } from "./findings.js";
import { REVIEWABLE, clock, count, number } from "./format.js";
import { code, explain, scoreTag, told } from "./parts.js";
import { pathOf } from "./text.js";

const MOST_LISTED = 8;
const NOT_APPROVED = "Not approved: the change is no longer the one that was shown.";

/**
 * @typedef {object} Matter
 * @property {Snapshot} snapshot
 * @property {Change[]} chosen None for the whole change.
 * @property {(notice: Notice) => void} done Shows the sandbox afresh, with what happened.
 */

/** @type {Map<string, string>} A reason outlives a refusal, so that it need not be typed twice. */
const drafts = new Map();

/**
 * @param {string} label
 * @param {string} key
 * @param {boolean} required
 */
function reasonField(label, key, required) {
  const input = el("textarea", { rows: 3, required });
  const check = () =>
    input.setCustomValidity(required && !input.value.trim() ? "Give a reason." : "");
  input.value = drafts.get(key) ?? "";
  input.addEventListener("input", () => {
    drafts.set(key, input.value);
    check();
  });
  check();
  return {
    element: el("label", "field", label, input),
    focus: () => input.focus(),
    text: () => input.value.trim() || undefined,
    forget: () => drafts.delete(key),
  };
}

/** @param {Change[]} changes */
function fileList(changes) {
  const items = changes
    .slice(0, MOST_LISTED)
    .map((one) =>
      el("li", "", el("span", "faint", one.conflict ? "conflict" : one.kind), code(pathOf(one))),
    );
  const others = changes.length - items.length;
  return el(
    "ul",
    "listing",
    items,
    others > 0 && el("li", "", el("span"), `and ${number(others)} more`),
  );
}

/**
 * "3 added, 200 deleted", which a list that is cut short could hide.
 * @param {Change[]} changes
 */
function tally(changes) {
  const counts = new Map();
  for (const { kind } of changes) counts.set(kind, (counts.get(kind) ?? 0) + 1);
  return [...counts].map(([kind, size]) => `${number(size)} ${kind}`).join(", ");
}

/** @param {Matter} matter */
function choiceOf({ snapshot, chosen }) {
  const paths = chosen.map(({ path, pathHex }) => ({ path, pathHex }));
  return { candidate: snapshot.status.candidate, paths: paths.length ? paths : undefined };
}

/**
 * Says why a step of a decision failed.
 * @param {Matter} matter
 * @param {Question} question
 * @param {string} refusal What to say if the matter is no longer what was shown.
 * @param {unknown} error
 */
function fail({ done }, question, refusal, error) {
  if (api.failedAs(error, "stale")) {
    question.close();
    const text = "Nothing was written. The view is loaded anew: look again before you decide.";
    done({ tone: "bad", title: refusal, text });
  } else if (question.isOpen) {
    const doubt = api.failedAs(error, "unreachable") && " Then look at whether it went through.";
    question.complain(explain(error), doubt);
  } else {
    done({ tone: "bad", title: "It failed.", text: explain(error) });
  }
}

/**
 * Carries a decision out, and says what became of it.
 * @param {Matter} matter
 * @param {Question} question
 * @param {string} refusal
 * @param {() => Promise<Notice>} act
 */
async function attempt(matter, question, refusal, act) {
  try {
    const notice = await act();
    question.close();
    matter.done(notice);
  } catch (error) {
    fail(matter, question, refusal, error);
  }
}

/**
 * @param {Verdict} verdict
 * @returns {Notice}
 */
function approved({ promoted, changes, install = [] }) {
  if (!promoted) return { tone: "warn", title: "There was nothing left to approve.", text: "" };
  const steps = install.flatMap((one) => [
    " Run ",
    code(one.command),
    " in ",
    code(pathOf(one) || "."),
    ".",
  ]);
  return {
    tone: "good",
    title: "Approved.",
    text: [`The real tree has the change to ${count(changes.length, "file")}.`, ...steps],
  };
}

/**
 * What exactly would land, and how it scores at this moment.
 * @param {Matter} matter
 * @param {Verdict} verdict
 * @param {number} score
 * @returns {Child[]}
 */
function prospect({ snapshot, chosen }, { changes, findings, decidedBy }, score) {
  const named = new Set(chosen.map(pathOf));
  /** @param {Change} change */
  const isExtra = (change) => named.size > 0 && !named.has(pathOf(change));
  const extra = changes.filter(isExtra);
  const shown = snapshot.report?.score ?? score;
  const moved = !chosen.length && shown !== score ? ` now, not the ${shown} shown.` : "";
  const deciding = findings.find(({ rule }) => rule === decidedBy);
  const where = deciding?.path && [code(pathOf(deciding)), " "];
  const size = `${count(changes.length, "file")} (${tally(changes)})`;
  return [
    el("p", "", `This changes ${size} in `, code(snapshot.status.project)),
    fileList(changes.filter((change) => !isExtra(change))),
    extra.length > 0 && [el("p", "", "These go with the chosen files:"), fileList(extra)],
    el(
      "p",
      "",
      chosen.length ? "By itself, this part scores " : "It scores ",
      scoreTag(score),
      moved,
    ),
    deciding && el("p", "clamp", costTag(deciding), " ", where, told(deciding.message)),
  ];
}

/**
 * @param {Matter} matter
 * @param {Question} question
 * @param {number} score
 */
function offerApproval(matter, question, score) {
  const { name } = matter.snapshot;
  const needsForce = score < REVIEWABLE;
  const force = el("input", { type: "checkbox", required: true });
  const reason = reasonField("Reason, for the journal", `force ${name}`, true);
  const act = async () => {
    const forcing = needsForce && { force: force.checked, reason: reason.text() };
    const verdict = await api.promote(name, { ...choiceOf(matter), ...forcing });
    reason.forget();
    return approved(verdict);
  };
  const look = needsForce ? { label: "Force approval", danger: true } : {};
  question.offer(() => attempt(matter, question, NOT_APPROVED, act), look);
  if (!needsForce) return;
  const label = el("label", "", force, `Force it, although it scores under ${REVIEWABLE}`);
  question.body.append(label, reason.element);
  force.focus();
}

/** @param {Matter} matter */
export async function approve(matter) {
  const title = matter.chosen.length ? "Approve the chosen files" : "Approve this change";
  const question = new Question(title, "Approve");
  fill(question.body, el("p", "faint", "Getting the verdict. This may run the project's checks…"));
  question.body.setAttribute("aria-live", "polite");
  let verdict;
  try {
    verdict = await api.review(matter.snapshot.name, choiceOf(matter));
  } catch (error) {
    fill(question.body);
    return question.isOpen && fail(matter, question, NOT_APPROVED, error);
  }
  if (verdict.score === null) {
    const conflicts = verdict.changes.filter(({ conflict }) => conflict);
    fill(question.body, fileList(conflicts));
    return question.complain(
      conflicts.length
        ? "A conflict cannot be approved or forced."
        : "There is nothing to approve.",
    );
  }
  fill(question.body, ...prospect(matter, verdict, verdict.score));
  offerApproval(matter, question, verdict.score);
}

/** @param {Matter} matter */
export function reject(matter) {
  const { snapshot, chosen } = matter;
  const question = new Question(
    chosen.length ? "Reject the chosen files" : "Reject this change",
    "Reject",
  );
  const reason = reasonField("Reason, for the agent", `reject ${snapshot.name}`, true);
  const effect =
    "The change stays in the sandbox for the agent to mend. " +
    "These paths then wait for a person, whatever they score.";
  fill(
    question.body,
    el("p", "", effect),
    fileList(chosen.length ? chosen : snapshot.status.changes),
    reason.element,
  );
  const refusal = "Not rejected: the change is no longer the one that was shown.";
  const act = async () => {
    await api.reject(snapshot.name, { ...choiceOf(matter), reason: reason.text() });
    reason.forget();
    return /** @type {Notice} */ ({
      tone: "calm",
      title: "Rejected.",
      text: "The agent's next report gives your reason.",
    });
  };
  question.offer(() => attempt(matter, question, refusal, act), { danger: true });
  reason.focus();
}

/**
 * @param {Named[]} files
 * @param {string} fate
 */
const exceptions = (files, fate) => files.flatMap((one) => [" ", code(pathOf(one)), ` ${fate}.`]);

/** @param {Matter} matter */
export function undo(matter) {
  const { name, status } = matter.snapshot;
  if (!status.undoable) return;
  const { promotion, promotedAt, changeCount } = status.undoable;
  const question = new Question("Undo the last promotion", "Undo");
  const reason = reasonField("Reason, if you like", `undo ${name}`, false);
  const effect =
    `At ${clock(promotedAt)} it changed ${count(changeCount, "file")}. ` +
    "Undoing takes that out of the real tree and makes it pending again. Later edits stay.";
  fill(question.body, el("p", "", effect), reason.element);
  const refusal = "Not undone: the last promotion is no longer the one that was shown.";
  const act = async () => {
    const { pending, merged, spared } = await api.undo(name, { promotion, reason: reason.text() });
    reason.forget();
    const text = [
      pending ? "The change is pending again." : "Nothing of it was left in the real tree.",
      ...exceptions(merged, "keeps the edits made since"),
      ...exceptions(spared, "was changed since, and stays as it is"),
    ];
    return /** @type {Notice} */ ({ tone: "calm", title: "Undone.", text });
  };
  question.offer(() => attempt(matter, question, refusal, act));
}
