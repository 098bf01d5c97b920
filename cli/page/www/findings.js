// Findings: one at a time, and the tab that has them all beside the agent's feedback.
/** @import { Feedback, Finding, Report } from "./types.js" */
import { button, el } from "./dom.js";
import { sentence, toneOf } from "./format.js";
import { code, empty, fillInSteps, tag, told } from "./parts.js";
import { pathOf } from "./text.js";

/** @typedef {(finding: Finding) => (() => void) | undefined} Locate The way to it in the diff. */

/** @type {[keyof Feedback, string][]} */
const MARKS = [
  ["overall", "Overall"],
  ["correctness", "Correctness"],
  ["efficiency", "Efficiency"],
  ["readability", "Readability"],
  ["bestPractices", "Best practices"],
];

/** @param {Finding} finding */
export const findingTone = ({ cap }) => (cap ? toneOf(cap) : "calm");

/** @param {Finding} finding */
export function costTag(finding) {
  const { cap, deduction } = finding;
  const costs = [cap && `cap ${cap}`, deduction && `−${deduction}`].filter(Boolean);
  return tag(findingTone(finding), costs.join(", ") || "note");
}

/**
 * @param {Finding} finding
 * @param {Locate} locate
 */
export function place(finding, locate) {
  if (!finding.path) return null;
  const where = code(pathOf(finding) + (finding.line ? `:${finding.line}` : ""));
  const go = locate(finding);
  return go ? button("link", go, where) : where;
}

/**
 * @param {Finding} finding
 * @param {Node | string | null} where
 */
export function findingBox(finding, where) {
  return el(
    "div",
    { class: `finding ${findingTone(finding)}`, tabindex: -1, role: "note" },
    el("p", "", costTag(finding), el("span", "rule", finding.rule), where, told(finding.message)),
    finding.suggestion && el("p", "faint", told(sentence(finding.suggestion))),
  );
}

/**
 * @param {string} heading
 * @param {string[]} texts
 */
function points(heading, texts) {
  const items = texts.map((text) => el("li", "", told(text)));
  return items.length ? [el("h3", "", heading), el("ul", "points", items)] : [];
}

/** @param {Feedback} feedback */
function feedbackCard(feedback) {
  const marks = MARKS.map(([key, label]) =>
    el("div", "", el("dt", "", label), el("dd", "", Number(feedback[key]).toFixed(2))),
  );
  return el(
    "section",
    "card",
    el("h2", "", "Feedback to the agent"),
    el("dl", "marks", marks),
    el("p", "", told(feedback.message)),
    points("Strengths", feedback.strengths),
    points("Weaknesses", feedback.weaknesses),
    points("Suggestions", feedback.suggestions),
    points("Follow-up", feedback.followUp ? [feedback.followUp] : []),
  );
}

/**
 * @param {Report | undefined} report
 * @param {Locate} locate
 */
export function findingsPanel(report, locate) {
  if (!report) return empty("There is no verdict on this change, so there are no findings yet.");
  const list = el("div", "stack");
  const more = fillInSteps(list, report.findings, (one) => findingBox(one, place(one, locate)));
  const none = !report.findings.length && empty("No rule found anything.");
  const feedback = report.feedback && feedbackCard(report.feedback);
  return el("div", "halves", el("div", "", list, more, none), feedback);
}
