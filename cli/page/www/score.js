// The score: six bars, and the cap that decided it.
/** @import { Finding, Report } from "./types.js" */
import { el } from "./dom.js";
import { findingTone } from "./findings.js";
import { toneOf, words } from "./format.js";
import { tag } from "./parts.js";

/** @type {[key: string, label: string, points: number][]} */
const COMPONENTS = [
  ["syntaxValidation", "Syntax", 20],
  ["testExecution", "Tests", 25],
  ["patternAlignment", "Patterns", 20],
  ["memoryConsistency", "Memory", 15],
  ["riskAssessment", "Risk", 10],
  ["performanceImpact", "Performance", 10],
];

/**
 * @param {string} label
 * @param {number} value
 * @param {number} points
 * @param {Finding | undefined} capping
 */
function bar(label, value, points, capping) {
  const level = el("div", "level");
  level.style.width = `${(100 * value) / points}%`;
  const meter = {
    class: `meter ${capping ? findingTone(capping) : "calm"}`,
    role: "meter",
    "aria-label": label,
    "aria-valuemin": 0,
    "aria-valuemax": points,
    "aria-valuenow": value,
    "aria-valuetext": `${value} of ${points}${capping ? `, cap ${capping.cap}` : ""}`,
  };
  return [
    el("span", { "aria-hidden": true }, label),
    el("div", meter, level),
    el("span", { class: "figure", "aria-hidden": true }, value, el("span", "faint", `/${points}`)),
  ];
}

/**
 * @param {Report} report
 * @param {number} score
 */
export function scoreCard({ components, findings, decidedBy, level }, score) {
  const sum = COMPONENTS.reduce((total, [key]) => total + (components?.[key] ?? 0), 0);
  const bars = COMPONENTS.flatMap(([key, label, points]) => {
    const capping = findings.find(({ component, cap }) => component === key && cap);
    return bar(label, components?.[key] ?? 0, points, capping);
  });
  const decision = decidedBy
    ? [`Sum ${sum}, capped at ${score} by `, el("span", "rule", decidedBy)]
    : ["The sum decides; no cap holds it down"];
  return el(
    "section",
    { class: "card score", "aria-label": "Score" },
    el(
      "p",
      "total",
      el("strong", toneOf(score), score),
      el("span", "faint", "/100"),
      tag(toneOf(score), words(level ?? "")),
    ),
    el("div", "bars", bars),
    el("p", "deciding", decision),
  );
}
