// A person's three decisions. Each names what was on screen, so the server refuses any other.
/** @import { Child } from "./dom.js" */
/** @import { Notice } from "./notice.js" */
/** @import { Snapshot } from "./snapshot.js" */
/** @import { Change, Named, Verdict } from "./types.js" */
import * as api from "./api.js";
import { Question } from "./dialog.js";
import { el, fill } from "./dom.js";
import { costTag } from "./findings.js";
import { REVIEWABLE, clock, count, number, short } from "./format.js";
import { code, explain, prose, scoreTag } from "./parts.js";
import { pathOf } from "./text.js";

const MOST_LISTED = 8;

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

/** @param {Matter} matter */
function choiceOf({ snapshot, chosen }) {
  const paths = chosen.map(({ path, pathHex }) => ({ path, pathHex }));
  return { candidate: snapshot.status.candidate, paths: paths.length ? paths : undefined };
}

/**
 * Runs a step of a decision, and says what became of it if it fails.
 * @param {Matter} matter
 * @param {Question} question
 * @param {string} refusal What to say if the matter is no longer what was shown.
 * @param {() => Promise<Notice | void>} step With a notice, the question is settled.
 */
async function attempt({ done }, question, refusal, step) {
  try {
    const notice = await step();
    if (!notice) return;
    question.close();
    done(notice);
  } catch (error) {
    if (question.isOpen && !api.failedAs(error, "stale")) {
      const doubt = api.failedAs(error, "unreachable") && " Then look at whether it went through.";
      question.complain(explain(error), doubt);
    } else if (api.failedAs(error, "stale")) {
      question.close();
      done({
        tone: "bad",
        title: refusal,
        text: "Nothing was written. This is the sandbox as it is now; look again before you decide.",
      });
    } else {
      done({ tone: "bad", title: "It failed.", text: explain(error) });
    }
  }
}

/** @param {Verdict} verdict @returns {Notice} */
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
function prospect({ snapshot, chosen }, { changes, findings, decidedBy, candidate }, score) {
  const named = new Set(chosen.map(pathOf));
  const extra = chosen.length ? changes.filter((one) => !named.has(pathOf(one))) : [];
  const shown = snapshot.report?.score ?? score;
  const deciding = findings.find(({ rule }) => rule === decidedBy);
  const subject = chosen.length ? "By itself, this part scores " : "It scores ";
  return [
    el(
      "p",
      "",
      `This writes ${count(changes.length, "file")} to `,
      code(snapshot.status.project),
      ".",
    ),
    fileList(changes.filter((one) => !chosen.length || named.has(pathOf(one)))),
    extra.length > 0 && [el("p", "", "These go with the chosen files:"), fileList(extra)],
    el(
      "p",
      "",
      [
        subject,
        scoreTag(score),
        !chosen.length && shown !== score && ` now, not the ${shown} shown`,
      ],
      [" as candidate ", code(short(candidate ?? "")), "."],
    ),
    deciding &&
      el(
        "p",
        "clamp",
        costTag(deciding),
        " ",
        deciding.path && [code(pathOf(deciding)), " "],
        prose(deciding.message),
      ),
  ];
}

/** @param {Matter} matter */
export function approve(matter) {
  const { name } = matter.snapshot;
  const choice = choiceOf(matter);
  const refusal = "Not approved: the change is no longer the one that was shown.";
  const question = new Question(
    matter.chosen.length ? "Approve the chosen files" : "Approve this change",
    "Approve",
  );
  question.body.setAttribute("aria-live", "polite");
  fill(question.body, el("p", "faint", "Getting the verdict. This may run the project's checks…"));

  /** @type {(more: () => object, after?: () => unknown) => () => Promise<void>} */
  const promoting = (more, after) => () =>
    attempt(matter, question, refusal, async () => {
      const verdict = await api.promote(name, { ...choice, ...more() });
      after?.();
      return approved(verdict);
    });

  return attempt(matter, question, refusal, async () => {
    const verdict = await api.review(name, choice).finally(() => fill(question.body));
    if (verdict.score === null) {
      const conflicts = verdict.changes.filter(({ conflict }) => conflict);
      fill(question.body, fileList(conflicts));
      return question.complain(
        conflicts.length
          ? "A conflict cannot be approved, not even by force."
          : "There is nothing to approve.",
      );
    }
    fill(question.body, ...prospect(matter, verdict, verdict.score));
    if (verdict.score >= REVIEWABLE) return question.offer(promoting(() => ({})));
    const force = el("input", { type: "checkbox", required: true });
    const reason = reasonField("Reason, for the journal", `force ${name}`, true);
    question.body.append(
      el("label", "", force, ` Force it, although it scores under ${REVIEWABLE}`),
      reason.element,
    );
    const forced = () => ({ force: force.checked, reason: reason.text() });
    question.offer(promoting(forced, reason.forget), { label: "Force approval", danger: true });
    force.focus();
  });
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
    "The change stays in the sandbox for the agent to mend. These paths then wait for a person, whatever they score.";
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
  const effect = `At ${clock(promotedAt)} it changed ${count(changeCount, "file")}. That leaves the real tree and is pending again. Later edits stay.`;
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
