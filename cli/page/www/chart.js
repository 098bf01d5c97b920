// The score across submissions. The Submissions tab has the same as a table.
/** @import { Submission } from "./types.js" */
import { el, svg } from "./dom.js";
import { REVIEWABLE, toneOf, words } from "./format.js";

const MOST_POINTS = 40;
const MOST_LABELLED = 8;
const [HEIGHT, TOP, BOTTOM] = [112, 16, 94];

/** @param {Submission} submission */
const caption = ({ number, score, level }) => `#${number}: ${score}, ${words(level ?? "")}`;

/**
 * Widths are percentages, so that it fits any window without stretching its text.
 * @param {Submission[]} submissions Oldest first.
 * @param {Submission | undefined} current
 */
export function scoreChart(submissions, current) {
  const scored = submissions.filter(({ score }) => score !== null).slice(-MOST_POINTS);
  if (!scored.length) return el("p", "faint", "Nothing has been scored yet.");
  const floor = Math.max(0, Math.min(60, ...scored.map(({ score }) => (score ?? 0) - 10)));
  /** @param {number} score */
  const yOf = (score) => BOTTOM - ((BOTTOM - TOP) * (score - floor)) / (100 - floor);
  const points = scored.map((submission, i) => ({
    submission,
    score: submission.score ?? 0,
    x: `${8 + (90 * (i + 0.5)) / scored.length}%`,
    y: yOf(submission.score ?? 0),
  }));
  const guides = [REVIEWABLE, 95].flatMap((score) => [
    svg("line", { class: "guide", x1: 22, x2: "100%", y1: yOf(score), y2: yOf(score) }),
    svg("text", { class: "scale", x: 0, y: yOf(score) + 4 }, score),
  ]);
  const steps = points
    .slice(1)
    .map(({ x, y }, i) =>
      svg("line", { class: "step", x1: points[i].x, y1: points[i].y, x2: x, y2: y }),
    );
  const dots = points.flatMap(({ submission, score, x, y }, i) => {
    const labelled = points.length <= MOST_LABELLED || i === 0 || i === points.length - 1;
    const dot = { class: toneOf(score), cx: x, cy: y, r: submission === current ? 5 : 3 };
    return [
      svg("circle", dot, svg("title", {}, caption(submission))),
      labelled && svg("text", { class: "value", x, y: y - 8 }, score),
      labelled && svg("text", { x, y: HEIGHT - 3 }, `#${submission.number}`),
    ];
  });
  const label = `Scores by submission: ${points.map(({ score }) => score).join(", ")}`;
  const frame = { class: "chart", width: "100%", height: HEIGHT, role: "img", "aria-label": label };
  return svg("svg", frame, guides, steps, dots);
}
