// Where a line differs from the one that it replaces.
/** @import { Line } from "./types.js" */
import { exact } from "./text.js";

const LONGEST_COMPARED = 1000;

/** @typedef {[start: number, end: number]} Span */

/** @param {Line} line */
export const textOf = (line) => exact(line.text, line.textHex);

/**
 * By words, which also keeps the halves of a surrogate pair together.
 * @param {string[]} texts The old and the new.
 * @returns {Span[]} None if the two have little in common.
 */
function differingSpans(texts) {
  if (texts.some((text) => text.length > LONGEST_COMPARED)) return [];
  const [old, now] = texts.map((text) => text.match(/\w+|[^]/gu) ?? []);
  const shared = Math.min(old.length, now.length);
  let head = 0;
  let tail = 0;
  while (head < shared && old[head] === now[head]) head++;
  while (head + tail < shared && old.at(-1 - tail) === now.at(-1 - tail)) tail++;
  const start = old.slice(0, head).join("");
  const end = old.slice(old.length - tail).join("");
  const shortest = Math.min(...texts.map((text) => text.trim().length));
  if ((start + end).trim().length * 3 < shortest) return [];
  return texts.map((text) => [start.length, text.length - end.length]);
}

/**
 * Lines are paired wherever some are replaced by as many.
 * @param {Line[]} lines
 * @returns {Map<Line, Span | undefined>}
 */
export function changedSpans(lines) {
  const spans = new Map();
  for (let start = 0; start < lines.length; ) {
    let middle = start;
    while (lines[middle]?.kind === "removed") middle++;
    let end = middle;
    while (lines[end]?.kind === "added") end++;
    for (let i = 0; end - middle === middle - start && start + i < middle; i++) {
      const pair = [lines[start + i], lines[middle + i]];
      differingSpans(pair.map(textOf)).forEach((span, side) => spans.set(pair[side], span));
    }
    start = Math.max(end, start + 1);
  }
  return spans;
}
