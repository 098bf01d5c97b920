// Numbers, times and the gate's terms, in the words that the page uses.

/** The lowest score that needs no force. */
export const REVIEWABLE = 70;

/** @typedef {"good" | "warn" | "bad" | "calm"} Tone */

/** @param {number} value */
export const number = (value) => value.toLocaleString("en-US");

/**
 * @param {number} value
 * @param {string} noun
 */
export const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;

/** @param {string} hash */
export const short = (hash) => hash.slice(0, 12);

/** @param {number} ms */
export const duration = (ms) => (ms < 1000 ? `${ms} ms` : `${(ms / 1000).toFixed(1)} s`);

/**
 * A path or an identifier at its start stays as it is.
 * @param {string} text
 */
export const sentence = (text) => text.replace(/^[a-z](?=[a-z]* )/, (first) => first.toUpperCase());

/**
 * "review-required" as "review required".
 * @param {string} term
 */
export const words = (term) => term.replaceAll("-", " ");

/**
 * In local time, with the date unless it is today's.
 * @param {string} time RFC 3339
 */
export function clock(time) {
  const date = new Date(time);
  const local = new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString();
  const isToday = date.toDateString() === new Date().toDateString();
  return local.slice(isToday ? 11 : 0, 19).replace("T", " ");
}

/**
 * @param {number} score Or a cap.
 * @returns {Tone}
 */
export function toneOf(score) {
  if (score < REVIEWABLE) return "bad";
  return score < 95 ? "warn" : "good";
}
