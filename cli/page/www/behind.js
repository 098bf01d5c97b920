// What is in the view, and no promotion takes along.
/** @import { Status } from "./types.js" */
import { el, table } from "./dom.js";
import { number } from "./format.js";
import { code, empty, fillInSteps } from "./parts.js";
import { pathOf } from "./text.js";

/** @type {Record<string, string | undefined>} */
const REASONS = {
  ignored: "The project's ignore rules match it",
  litter: "A cache, a dependency folder or a tool's own state",
  git: "A repository's own files",
  special: "A FIFO, a socket or a device",
};

/** @param {Status} status */
export function behindPanel({ leftBehind }) {
  if (!leftBehind.length) return empty("Nothing stays behind in the sandbox.");
  const body = el("tbody");
  const more = fillInSteps(body, leftBehind, (item) =>
    el(
      "tr",
      "",
      el("td", "", code(pathOf(item))),
      el("td", "tight", number(item.files)),
      el("td", "", REASONS[item.reason] ?? item.reason),
    ),
  );
  const headings = ["Stays in the sandbox", "Files", "Why"];
  return el("div", "", table("Left behind", headings, body), more);
}
