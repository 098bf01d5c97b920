// The parts of the API's answers that the page reads; docs/openapi.yaml has the whole.
// Only the type checker reads this file.

/** @typedef {{ path: string | null, pathHex?: string }} Named */

/**
 * @typedef {object} Standing
 * @property {string | null} candidate
 * @property {number} journalSeq
 * @property {boolean} waiting
 * @property {boolean} rejected
 * @property {{ score: number, intent: string | null, current: boolean } | null} verdict
 */

/**
 * @typedef {Standing & { name: string, changes: number, conflicts: number, fault: string | null }}
 *   Sandbox
 */

/**
 * @typedef {Named & {
 *   kind: "added" | "modified" | "deleted" | "renamed" | "mode" | "type",
 *   from?: string, fromHex?: string,
 *   conflict: boolean, conflictReason?: string, merged?: boolean,
 * }} Change
 */

/**
 * @typedef {Standing & {
 *   project: string, sandbox: string, changes: Change[],
 *   leftBehind: (Named & { files: number, reason: string })[],
 *   undoable: { promotion: string, promotedAt: string, changeCount: number } | null,
 * }} Status
 */

/**
 * @typedef {object} Line
 * @property {"context" | "added" | "removed"} kind
 * @property {number | null} old
 * @property {number | null} new
 * @property {string} text
 * @property {string} [textHex]
 * @property {true} [noNewline]
 */

/**
 * @typedef {{
 *   oldStart: number, oldLines: number, newStart: number, newLines: number,
 *   heading: string, lines: Line[],
 * }} Hunk
 */

/** @typedef {{ type: string, mode: string, size: number }} Side */

/**
 * @typedef {Change & {
 *   before: Side | null, after: Side | null, added: number, removed: number,
 *   binary: boolean, hidden: boolean, hunks?: Hunk[], nextLine?: number | null,
 * }} FileDiff
 */

/**
 * @typedef {Named & {
 *   rule: string, component: string, deduction: number, cap: number | null,
 *   line: number | null, message: string, suggestion: string | null,
 *   side?: "before", test?: string, more?: number,
 * }} Finding
 */

/**
 * @typedef {{
 *   name: string, command: string | null, result: string, exitCode: number, timeMs: number,
 *   passed?: number, failed?: number, skipped?: number, reused?: boolean, output: string | null,
 * }} Check
 */

/**
 * @typedef {{
 *   overall: number, correctness: number, efficiency: number, readability: number,
 *   bestPractices: number, strengths: string[], weaknesses: string[], suggestions: string[],
 *   message: string, followUp: string | null,
 * }} Feedback
 */

/** @typedef {{ kind: string, message: string, paths: string[] }} Signal */
/** @typedef {{ kind: string, time: string, who: string, reason: string | null }} Decision */

/**
 * What a verdict and a submission have in common.
 * @typedef {object} Judgement
 * @property {string | null} candidate
 * @property {string} outcome
 * @property {string | null} reason
 * @property {number | null} score
 * @property {string | null} level
 * @property {string | null} [decidedBy]
 * @property {Record<string, number> | null} components
 * @property {Feedback | null} feedback
 * @property {Signal[]} [signals]
 */

/** @typedef {Judgement & { findings: Finding[], checks: Check[], changes: Change[] }} Report */
/** @typedef {Report & { promoted: boolean, install?: (Named & { command: string })[] }} Verdict */

/**
 * @typedef {Judgement & {
 *   number: number, time: string, how: string, intent: string | null, changeCount: number,
 *   decisions: Decision[],
 * }} Submission
 */

/**
 * @typedef {Partial<Named> & {
 *   seq: number, time: string, op: string, to?: string, toHex?: string,
 *   command?: string, pid?: number, argv?: string[], [member: string]: unknown,
 * }} JournalRecord
 */

/**
 * @typedef {Named & {
 *   seq: number, type: string, mode: string, size: number, exact: boolean, binary: boolean,
 *   contents: string | null, contentsHex?: string,
 * }} PastFile
 */

/**
 * @typedef {{ changeCount: number, pending: boolean, merged: Named[], spared: Named[] }} Undoing
 */

export {};
