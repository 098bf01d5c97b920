// The routes of docs/openapi.yaml that the page calls.
/** @import * as T from "./types.js" */
import { currentToken } from "./token.js";

const MOST = 10_000;

export class ApiError extends Error {
  /** @param {{ code: string, message: string, remedy?: string | null }} error */
  constructor({ code, message, remedy }) {
    super(message);
    this.code = code;
    this.remedy = remedy;
  }
}

/**
 * @param {unknown} error
 * @param {string} code
 */
export const failedAs = (error, code) => error instanceof ApiError && error.code === code;

/** Whoever asked: each error's code as an event, and "notice" with a sentence as its `detail`. */
export const events = new EventTarget();

/**
 * @template Answer
 * @param {string} route
 * @param {object} [body] Makes it a POST.
 * @returns {Promise<Answer>}
 */
async function call(route, body) {
  const headers = new Headers({ Authorization: `Bearer ${currentToken()}` });
  if (body) headers.set("Content-Type", "application/json");
  const request = { method: body ? "POST" : "GET", headers, body: body && JSON.stringify(body) };
  let answer;
  try {
    const response = await fetch(`/api/v1/${route}`, { ...request, cache: "no-store" });
    answer = await response.json();
    for (const detail of answer.notices ?? []) {
      events.dispatchEvent(new CustomEvent("notice", { detail }));
    }
    if (response.ok) return answer;
  } catch {
    throw new ApiError({
      code: "unreachable",
      message: "the server does not answer",
      remedy: "start `sentvibe serve` again, and open the link that it prints",
    });
  }
  events.dispatchEvent(new Event(answer.error.code));
  throw new ApiError(answer.error);
}

/** @typedef {Record<string, string | number | boolean | string[] | undefined>} Query */

/**
 * @param {string} name
 * @param {string} what
 * @param {Query} query
 */
function route(name, what, query = {}) {
  const pairs = Object.entries(query).flatMap(([key, value]) =>
    [value ?? []].flat().map((item) => `${key}=${encodeURIComponent(item)}`),
  );
  return `sandboxes/${encodeURIComponent(name)}${what}${pairs.length ? "?" : ""}${pairs.join("&")}`;
}

/** @returns {Promise<{ role: string, project: string }>} */
export const claims = () => call("token");

/** @returns {Promise<{ project: string, sandboxes: T.Sandbox[] }>} */
export const sandboxes = () => call(`sandboxes?limit=${MOST}`);

/** @type {(name: string) => Promise<T.Status>} */
export const status = (name) => call(route(name, ""));

/** @type {(name: string, query: Query) => Promise<{ files: T.FileDiff[], next: number | null }>} */
export const diff = (name, query) => call(route(name, "/diff", query));

/**
 * @type {(name: string, limit: number) => Promise<{ submissions: T.Submission[], total: number }>}
 */
export const latestSubmissions = (name, limit) =>
  call(route(name, "/submissions", { order: "newest", limit }));

/**
 * @type {(name: string, number: number) => Promise<{ submissions: (T.Submission & T.Report)[] }>}
 */
export const submission = (name, number) =>
  call(route(name, "/submissions", { offset: number - 1, limit: 1, full: true }));

/**
 * @param {string} name
 * @param {Query} query
 * @returns {Promise<{
 *   records: T.JournalRecord[], total: number, next: number | null, journalSeq: number,
 * }>}
 */
export const journal = (name, query) =>
  call(route(name, "/journal", { brief: true, limit: MOST, ...query }));

/** @type {(name: string, pathHex: string, at: number) => Promise<T.PastFile>} */
export const file = (name, pathHex, at) => call(route(name, "/file", { pathHex, at }));

/**
 * @typedef {{ candidate: string | null, paths?: T.Named[], force?: boolean, reason?: string }}
 *   Choice
 */

/** @type {(name: string, choice: Choice) => Promise<T.Verdict>} */
export const review = (name, choice) => call(route(name, "/review"), choice);

/** @type {(name: string, choice: Choice) => Promise<T.Verdict>} */
export const promote = (name, choice) => call(route(name, "/promote"), choice);

/** @type {(name: string, choice: Choice) => Promise<{ changes: T.Change[] }>} */
export const reject = (name, choice) => call(route(name, "/reject"), choice);

/** @type {(name: string, which: { promotion: string, reason?: string }) => Promise<T.Undoing>} */
export const undo = (name, which) => call(route(name, "/undo"), which);
