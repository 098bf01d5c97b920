// One candidate and all that is known of it. A view shows one snapshot for as long as it lasts, and
// every request made for it names its hash, so nothing newer can slip in.
/** @import * as T from "./types.js" */
import * as api from "./api.js";
import { hexOf, pathOf } from "./text.js";

const MOST_SUBMISSIONS = 200;
const LINES_AT_FIRST = 400;
const MORE_LINES = 2000;
const LONGEST_QUERY = 6000;

/**
 * @typedef {object} Entry A changed path.
 * @property {string} path
 * @property {T.Change} change
 * @property {T.Finding[]} findings
 * @property {boolean} touched Written since the candidate that was on screen before.
 */

/**
 * @typedef {object} Snapshot
 * @property {string} name
 * @property {T.Status} status
 * @property {Entry[]} entries Those that need a look come first.
 * @property {T.Submission[]} submissions The latest, oldest first.
 * @property {number} submissionCount
 * @property {T.Submission | undefined} submission The last one of this candidate.
 * @property {T.Report | undefined} report
 */

/**
 * The lower, the sooner it is listed.
 * @param {Entry} entry
 */
function urgency({ change, findings, touched }) {
  if (change.conflict) return 0;
  if (touched) return 1;
  return findings.reduce((lowest, { cap }) => Math.min(lowest, cap ?? 100), 101);
}

/**
 * @param {T.Status} status
 * @param {T.Finding[]} findings
 * @param {Set<string>} touched
 */
function listEntries(status, findings, touched) {
  /** @type {Map<string, Entry>} */
  const entries = new Map();
  for (const change of status.changes) {
    const path = pathOf(change);
    entries.set(path, { path, change, findings: [], touched: touched.has(path) });
  }
  for (const finding of findings) entries.get(pathOf(finding))?.findings.push(finding);
  return [...entries.values()].sort((a, b) => urgency(a) - urgency(b));
}

/**
 * The paths written since, or none if there were too many to tell.
 * @param {T.Status} seen
 */
async function touchedSince({ sandbox, journalSeq }) {
  const op = [
    "create",
    "write",
    "truncate",
    "punch",
    "chmod",
    "rename",
    "unlink",
    "link",
    "symlink",
  ];
  const { records, next } = await api.journal(sandbox, { since: journalSeq, op });
  const paths = records.flatMap((r) => [pathOf(r), pathOf({ path: r.to, pathHex: r.toHex })]);
  return new Set(next === null ? paths : []);
}

/**
 * It runs nothing, and adds nothing to the journal.
 * @param {string} name
 * @param {{ seen?: T.Status, verdict?: T.Verdict }} known What was on screen; a verdict just given.
 * @returns {Promise<Snapshot>}
 */
export async function loadSnapshot(name, { seen, verdict }) {
  const status = await api.status(name);
  const isSuccessor = seen?.changes.length && seen.candidate !== status.candidate;
  const [{ submissions, total }, touched] = await Promise.all([
    api.latestSubmissions(name, MOST_SUBMISSIONS),
    isSuccessor ? touchedSince(seen) : new Set(),
  ]);
  submissions.sort((a, b) => a.number - b.number);
  const submission = submissions.filter(({ candidate }) => candidate === status.candidate).at(-1);
  /** @type {T.Report | undefined} */
  let report = verdict?.candidate === status.candidate ? verdict : undefined;
  if (!report && submission) [report] = (await api.submission(name, submission.number)).submissions;
  const entries = listEntries(status, report?.findings ?? [], touched);
  return { name, status, entries, submissions, submissionCount: total, submission, report };
}

/**
 * In groups that each fit an address.
 * @param {Entry[]} entries
 */
function batches(entries) {
  /** @type {Entry[][]} */
  const groups = [];
  let room = 0;
  for (const entry of entries) {
    const size = `&pathHex=${hexOf(entry.change)}`.length;
    if (size > room) {
      groups.push([]);
      room = LONGEST_QUERY;
    }
    groups.at(-1)?.push(entry);
    room -= size;
  }
  return groups;
}

/**
 * @param {Snapshot} snapshot
 * @param {Entry[]} entries
 * @param {number} lineOffset
 * @returns {Promise<Map<string, T.FileDiff>>} By path.
 */
export async function loadDiffs({ name, status }, entries, lineOffset = 0) {
  const diffs = new Map();
  const lineLimit = lineOffset ? MORE_LINES : LINES_AT_FIRST;
  for (const batch of batches(entries)) {
    const pathHex = batch.map(({ change }) => hexOf(change));
    const query = { candidate: status.candidate ?? "", pathHex, lineOffset, lineLimit };
    /** @type {number | null} */
    let offset = 0;
    while (offset !== null && batch.some(({ path }) => !diffs.has(path))) {
      const page = await api.diff(name, { ...query, offset });
      for (const file of page.files) diffs.set(pathOf(file), file);
      offset = page.next;
    }
  }
  return diffs;
}
