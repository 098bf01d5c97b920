// The small pieces that several views share.
/** @import { Child } from "./dom.js" */
/** @import { Tone } from "./format.js" */
import { ApiError } from "./api.js";
import { button, el, fill } from "./dom.js";
import { count, number, sentence, toneOf } from "./format.js";
import { block } from "./text.js";

const LONGEST_LINE = 2000;
const MOST_ROWS = 200;

/**
 * @param {Tone} tone
 * @param {Child[]} children
 */
export const tag = (tone, ...children) => el("span", `tag ${tone}`, ...children);

/** @param {number} score */
export const scoreTag = (score) => tag(toneOf(score), score);

/** @param {string} text */
export const code = (text) => el("code", "", text);

/**
 * Another's words, with their line breaks.
 * @param {string} text
 */
export const prose = (text) => el("span", "prose", block(text));

/**
 * The gate's words or the page's, with `code` between backquotes.
 * @param {string} text
 */
export function told(text) {
  const parts = text.split(/`([^`\n]+)`/).map((part, i) => (i % 2 ? code(part) : block(part)));
  return el("span", "prose", parts);
}

/** @param {Child[]} children */
export const empty = (...children) => el("p", "empty", ...children);

/**
 * A huge line, such as a minified one, is shown whole on request.
 * @param {string} text
 */
function clipped(text) {
  if (text.length <= LONGEST_LINE) return block(text);
  const head = text.slice(0, LONGEST_LINE).replace(/\p{Cs}$/u, "");
  const line = el("span", { tabindex: -1 });
  const rest = `Show ${count(text.length - head.length, "more character")}`;
  const whole = () => fill(line, block(text)).focus({ preventScroll: true });
  return fill(line, block(head), button("link more", whole, rest));
}

/**
 * A line of code, without its line feed.
 * @param {string} line
 * @param {[start: number, end: number]} [span] To highlight.
 */
export function codeLine(line, span) {
  const text = line.replace(/\r$/, "");
  const ending = text !== line && el("span", "invisible quiet", "\\r");
  if (!span) return [clipped(text), ending];
  const marked = el("mark", "", block(text.slice(...span)));
  return [block(text.slice(0, span[0])), marked, block(text.slice(span[1])), ending];
}

/**
 * Fills a list or a table's body in steps, so that no length slows the page.
 * @template Item
 * @param {HTMLElement} parent
 * @param {Item[]} items
 * @param {(item: Item, index: number) => HTMLElement} render
 * @returns {HTMLElement} The button for the next step, to be placed after the parent.
 */
export function fillInSteps(parent, items, render, step = MOST_ROWS) {
  let shown = 0;
  const more = button("wide", () => {
    const first = show();
    first.tabIndex = -1;
    first.focus({ preventScroll: true });
  });
  function show() {
    const rows = items.slice(shown, shown + step).map((item, i) => render(item, shown + i));
    parent.append(...rows);
    shown += rows.length;
    fill(more, `Show more (${number(items.length - shown)} left)`).hidden = shown === items.length;
    return rows[0];
  }
  show();
  return more;
}

/**
 * What went wrong, and what to do about it.
 * @param {unknown} error
 */
export function explain(error) {
  if (!(error instanceof ApiError)) throw error;
  const parts = [error.message, error.remedy].flatMap((part) => (part ? [sentence(part)] : []));
  return told(`${parts.join(". ")}.`);
}

/**
 * @param {unknown} error
 * @param {() => unknown} retry
 */
export const failure = (error, retry) =>
  el("p", { class: "empty", role: "alert" }, explain(error), " ", button("", retry, "Try again"));

/** For requests of which only the latest counts: each call outdates those before it. */
export function turns() {
  let latest = 0;
  return () => {
    const mine = ++latest;
    return () => mine === latest;
  };
}
