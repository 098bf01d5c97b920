// Every submission, with what a person then did.
/** @import { Snapshot } from "./snapshot.js" */
/** @import { Decision, Submission } from "./types.js" */
import { el, table } from "./dom.js";
import { clock, number, short } from "./format.js";
import { code, empty, prose, scoreTag, tag, told } from "./parts.js";

/** @param {Decision} decision */
export const decisionText = ({ who, time, reason }) =>
  `by ${who} at ${clock(time)}${reason ? `: ${reason}` : ""}`;

/**
 * @param {Submission} one
 * @param {boolean} isShown
 */
function row(one, isShown) {
  const story = [
    one.intent && el("p", "", prose(one.intent)),
    one.feedback && el("p", "faint", told(one.feedback.message)),
    ...one.decisions.map((it) => el("p", "", tag("calm", it.kind), " ", prose(decisionText(it)))),
  ];
  return el(
    "tr",
    { "aria-current": isShown || null },
    el("th", { scope: "row" }, `#${one.number}`),
    el("td", "tight", clock(one.time)),
    el("td", "tight", one.score === null ? "" : scoreTag(one.score)),
    el("td", "tight", one.outcome, el("span", "faint", ` (${one.how})`)),
    el("td", "tight", number(one.changeCount)),
    el("td", "tight", code(short(one.candidate ?? ""))),
    el("td", "roomy", story),
  );
}

/** @param {Snapshot} snapshot */
export function submissionsPanel({ submissions, submission, submissionCount }) {
  if (!submissions.length) return empty("Nothing has been submitted.");
  const rows = submissions.map((one) => row(one, one === submission)).reverse();
  const headings = ["No.", "Time", "Score", "Outcome", "Files", "Candidate", "Intent and feedback"];
  const older = submissionCount - submissions.length;
  return el(
    "div",
    "",
    table("Submissions", headings, el("tbody", "", rows)),
    older > 0 && empty(code("sentvibe history"), ` has the ${number(older)} before these.`),
  );
}
