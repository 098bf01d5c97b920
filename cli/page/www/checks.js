// The project's checks, as they ran on the candidate.
/** @import { Tone } from "./format.js" */
/** @import { Check, Report } from "./types.js" */
import { button, el } from "./dom.js";
import { duration, number, words } from "./format.js";
import { code, empty, tag } from "./parts.js";
import { block } from "./text.js";

/** @type {Record<string, Tone | undefined>} */
const TONES = { passed: "good", "already-failing": "warn", unmeasured: "warn" };

/** @param {Check} check */
export const checkTone = ({ result }) => TONES[result] ?? "bad";

/** @param {Check} check */
const resultTag = (check) => tag(checkTone(check), words(check.result));

/** @param {Check} check */
const testCounts = (check) =>
  /** @type {const} */ (["passed", "failed", "skipped"]).flatMap((key) =>
    check[key] ? [`${number(check[key])} ${key}`] : [],
  );

/**
 * A check in one line: its label, and the rest.
 * @param {Check} check
 * @param {() => void} showOutput
 * @returns {[Node, ...import("./dom.js").Child[]]}
 */
export const checkItem = (check, showOutput) => [
  resultTag(check),
  button("link", showOutput, `${check.name} check`),
  el("span", "faint", " ", [...testCounts(check), duration(check.timeMs)].join(", ")),
];

/**
 * @param {Check} check
 * @param {boolean} isAlone
 */
function checkBox(check, isAlone) {
  const facts = [
    ...testCounts(check),
    check.exitCode && `exit status ${check.exitCode}`,
    duration(check.timeMs),
    check.reused && "from an earlier run",
  ];
  const output = {
    class: "output",
    tabindex: 0,
    role: "group",
    "aria-label": `${check.name} output`,
  };
  return el(
    "details",
    { class: "box", open: isAlone || check.result !== "passed" },
    el(
      "summary",
      "",
      [resultTag(check), el("strong", "", check.name)],
      [code(check.command ?? ""), el("span", "faint end", facts.filter(Boolean).join(", "))],
    ),
    check.output ? el("pre", output, block(check.output)) : empty("It printed nothing."),
  );
}

/** @param {Report | undefined} report */
export function checksPanel(report) {
  if (!report) return empty("There is no verdict on this change, so no check has run yet.");
  const { checks } = report;
  if (!checks.length) return empty("No check ran on this change.");
  return el(
    "div",
    "stack",
    checks.map((check) => checkBox(check, checks.length === 1)),
  );
}
