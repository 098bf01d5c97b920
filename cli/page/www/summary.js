// What a person needs first: the score, why the change is held, and how it got here.
/** @import { Locate } from "./findings.js" */
/** @import { Snapshot } from "./snapshot.js" */
/** @import { Report, Signal } from "./types.js" */
import { scoreChart } from "./chart.js";
import { checkItem } from "./checks.js";
import { button, el } from "./dom.js";
import { costTag, place } from "./findings.js";
import { count, number, sentence } from "./format.js";
import { code, prose, tag, told } from "./parts.js";
import { scoreCard } from "./score.js";
import { decisionText } from "./submissions.js";

const MOST_FINDINGS = 3;
const MOST_CONFLICTS = 5;

/** @typedef {{ locate: Locate, score: () => unknown, showTab: (id: string) => void }} Links */

/**
 * @param {Node} label
 * @param {import("./dom.js").Child[]} children
 */
const reason = (label, ...children) => el("li", "", label, el("div", "", ...children));

/** @param {Signal} signal */
function signalItem({ message, paths }) {
  const unnamed = paths.filter((path) => !message.includes(path));
  return reason(tag("calm", "signal"), told(message), ...unnamed.map((path) => [" ", code(path)]));
}

/**
 * @param {Snapshot} snapshot
 * @param {Report} report
 * @param {Links} links
 */
function reasonsCard({ submission }, report, { locate, showTab }) {
  const findings = report.findings.slice(0, MOST_FINDINGS);
  const others = report.findings.length - findings.length;
  const items = [
    ...(submission?.decisions ?? [])
      .slice(-1)
      .map((one) => reason(tag("calm", one.kind), prose(decisionText(one)))),
    ...findings.map((one) =>
      reason(costTag(one), el("div", "clamp", place(one, locate), " ", told(one.message))),
    ),
    others > 0 &&
      reason(
        el("span"),
        button("link", () => showTab("findings"), count(others, "more finding")),
      ),
    ...(report.signals ?? []).map(signalItem),
    ...report.checks.map((check) => reason(...checkItem(check, () => showTab("checks")))),
  ];
  const clean = report.reason ? `${sentence(report.reason)}.` : "No rule found anything.";
  return el(
    "section",
    "card",
    el("h2", "", "What to look at"),
    !report.decidedBy && el("p", "", told(clean)),
    el("ul", "reasons", items),
  );
}

/** @param {Snapshot} snapshot */
function conflictCard({ name, entries }) {
  const conflicts = entries.filter(({ change }) => change.conflict);
  const items = conflicts
    .slice(0, MOST_CONFLICTS)
    .map(({ path, change }) =>
      reason(tag("bad", "conflict"), code(path), " ", prose(change.conflictReason ?? "")),
    );
  const others = conflicts.length - items.length;
  const resolve = `sentvibe ${name === "default" ? "" : `-s ${name} `}resolve`;
  const advice =
    "A conflict is never scored or forced. Choose other files to approve them, " +
    `or run \`${resolve}\` with \`--markers\`, \`--agent\` or \`--person\`.`;
  return el(
    "section",
    "card double",
    el("h2", "", `${count(conflicts.length, "conflict")} with the real tree`),
    el("ul", "reasons", items, others > 0 && reason(el("span"), `and ${number(others)} more`)),
    el("p", "faint", told(advice)),
  );
}

/**
 * @param {Snapshot} snapshot
 * @param {Links} links
 */
function verdictCards(snapshot, links) {
  const { entries, report, submission, submissions } = snapshot;
  /** @type {(heading: string, ...children: import("./dom.js").Child[]) => HTMLElement[]} */
  const note = (heading, ...children) => [
    el("section", "card double", el("h2", "", heading), ...children),
  ];
  if (!entries.length) {
    const last = submissions.flatMap(({ decisions }) => decisions).at(-1);
    return note(
      "Nothing is pending",
      el("p", "", "The sandbox holds no change for the real tree."),
      last && el("p", "faint", prose(`Last ${last.kind} ${decisionText(last)}`)),
    );
  }
  if (entries.some(({ change }) => change.conflict)) return [conflictCard(snapshot)];
  if (!report || report.score === null) {
    const last = submission?.decisions.at(-1);
    const standing = last
      ? `It was ${last.kind} ${decisionText(last)}`
      : "The agent may still be at work.";
    return note(
      "Not scored",
      el("p", "", prose(standing)),
      el("p", "faint", "Scoring runs the project's checks in a jail, and promotes nothing."),
      el("p", "", button("", links.score, "Score it now")),
    );
  }
  return [scoreCard(report, report.score), reasonsCard(snapshot, report, links)];
}

/**
 * @param {Snapshot} snapshot
 * @param {Links} links
 */
export function summary(snapshot, links) {
  const { submissions, submission, submissionCount, report } = snapshot;
  const progress = el(
    "section",
    "card progress",
    el("h2", "", count(submissionCount, "submission")),
    scoreChart(submissions, submission),
    report?.feedback &&
      report.score !== null && [
        el("p", "faint clamp", told(report.feedback.message)),
        button("link", () => links.showTab("findings"), "All the feedback"),
      ],
  );
  return el("div", "summary", verdictCards(snapshot, links), progress);
}
