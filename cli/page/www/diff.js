// One file's diff, with its findings on their lines.
/** @import { Entry } from "./snapshot.js" */
/** @import { FileDiff, Finding, Hunk, Line, Side } from "./types.js" */
/** @import { Span } from "./words.js" */
import { button, el, fill } from "./dom.js";
import { findingBox } from "./findings.js";
import { count } from "./format.js";
import { codeLine, explain } from "./parts.js";
import { block } from "./text.js";
import { changedSpans, textOf } from "./words.js";

/** A longer diff is laid out only once it is scrolled to. */
const LINES_AT_ONCE = 100;
const LINE_REM = 1.2;

const SIGNS = { added: "+", removed: "−", context: "" };

/** @param {Side} side */
const describe = ({ type, mode }) =>
  type === "symlink" ? type : `${type}, mode ${mode.replace(/^0/, "")}`;

/**
 * What the lines cannot tell.
 * @param {FileDiff} file
 */
function remarks({ before, after, binary, hidden, merged, hunks, conflictReason }) {
  const [was, is] = [before, after].map((side) => side && describe(side));
  const isUsual = after?.type === "file" && ["0644", "0664"].includes(after.mode);
  const sizes = [before, after].flatMap((side) => (side ? [count(side.size, "byte")] : []));
  const all = [
    conflictReason &&
      `Conflict: ${conflictReason}. The diff is from the real file to the sandbox's.`,
    merged && "Merged with an edit in the real tree.",
    was && is && was !== is && `Was a ${was}; becomes a ${is}.`,
    !was && is && !isUsual && `A new ${is}.`,
    !is && before?.type !== "file" && `Was a ${was}.`,
    binary && `Binary or too large to show: ${sizes.join(" → ")}.`,
    hidden && "denyRead keeps its contents from this token.",
  ].filter(Boolean);
  if (!all.length && !hunks?.length)
    all.push(was && is ? "The contents are the same." : "It is empty.");
  return all.map((text) => el("p", "remark", text));
}

/**
 * @param {Line} line
 * @param {Span | undefined} span
 */
function lineRow(line, span) {
  const parts = codeLine(textOf(line), span);
  return el(
    "tr",
    line.kind,
    [
      el("td", "number", line.old),
      el("td", "number", line.new),
      el("td", "sign", SIGNS[line.kind]),
    ],
    el("td", "code", parts, line.noNewline && el("span", "invisible quiet", "no newline")),
  );
}

/** @param {Hunk} hunk */
const rangeOf = (hunk) =>
  `@@ −${hunk.oldStart},${hunk.oldLines} +${hunk.newStart},${hunk.newLines} @@`;

/**
 * @param {string} kind
 * @param {import("./dom.js").Child[]} children
 */
const wideRow = (kind, ...children) => el("tr", kind, el("td", { colspan: 4 }, ...children));

/**
 * @param {Entry} entry
 * @param {FileDiff} file
 * @param {(lineOffset: number) => Promise<FileDiff | undefined>} loadFrom
 * @returns {{ element: HTMLElement, boxes: Map<Finding, HTMLElement> }}
 */
export function fileDiff({ path, findings }, file, loadFrom) {
  const boxes = new Map(findings.map((one) => [one, findingBox(one, null)]));
  // A finding waits above the lines until its own is shown, which may be never.
  const unplaced = el("div", "unplaced", [...boxes.values()]);
  /** @type {Map<string, HTMLElement[]>} */
  const byLine = new Map();
  for (const [one, box] of boxes) {
    if (!one.line) continue;
    const key = `${file.after && one.side !== "before" ? "new" : "old"} ${one.line}`;
    byLine.set(key, [...(byLine.get(key) ?? []), box]);
    box.querySelector(".prose")?.before(el("span", "faint where", `line ${one.line}`));
  }
  const rows = el("tbody");
  const foot = el("div");
  let lastRange = "";

  /** @param {Hunk} hunk */
  function addHunk(hunk) {
    if (rangeOf(hunk) !== lastRange)
      rows.append(wideRow("hunk", rangeOf(hunk), " ", block(hunk.heading)));
    lastRange = rangeOf(hunk);
    const spans = changedSpans(hunk.lines);
    for (const line of hunk.lines) {
      rows.append(lineRow(line, spans.get(line)));
      const here = [`old ${line.old}`, `new ${line.new}`].flatMap((key) => byLine.get(key) ?? []);
      if (here.length) rows.append(wideRow("placed", here));
    }
  }

  /** @param {number} lineOffset */
  function offerMore(lineOffset, problem = el("span")) {
    const load = async () => {
      fill(foot, el("p", "remark", "Loading…"));
      element.focus({ preventScroll: true });
      try {
        add(await loadFrom(lineOffset));
      } catch (error) {
        offerMore(lineOffset, el("p", { class: "remark", role: "alert" }, explain(error)));
      }
    };
    fill(
      foot,
      problem,
      button("wide", load, `This file goes on after ${count(lineOffset, "line")}. Show more`),
    );
  }

  /** @param {FileDiff | undefined} part */
  function add(part) {
    part?.hunks?.forEach(addHunk);
    if (part?.nextLine) offerMore(part.nextLine);
    else fill(foot);
  }

  const columns = ["number", "number", "sign", ""].map((kind) => el("col", kind));
  const lines = el(
    "table",
    { class: "lines", "aria-label": `Diff of ${path}` },
    el("colgroup", "", columns),
    rows,
  );
  const frame = el("div", "", lines);
  const element = el("div", { tabindex: -1 }, remarks(file), unplaced, frame, foot);
  add(file);
  if (rows.childElementCount > LINES_AT_ONCE && !findings.length) {
    frame.style.contentVisibility = "auto";
    frame.style.containIntrinsicHeight = `auto ${rows.childElementCount * LINE_REM}rem`;
  }
  return { element, boxes };
}
