// The journal as a timeline, newest first, beside a viewer for the files in it.
/** @import { Tone } from "./format.js" */
/** @import { JournalRecord, Named } from "./types.js" */
import * as api from "./api.js";
import { button, el, fill } from "./dom.js";
import { clock, count, number } from "./format.js";
import { code, empty, failure, prose, turns } from "./parts.js";
import { block, pathOf } from "./text.js";
import { fileViewer } from "./viewer.js";

const PAGE = 100;
const TYPING_MS = 200;

/** After these there is a file to show; for `unlink`, before. */
const FILE_OPS = [
  "create",
  "write",
  "truncate",
  "punch",
  "chmod",
  "rename",
  "link",
  "symlink",
  "unlink",
];

/** @type {Record<string, string[]>} */
const KINDS = {
  Everything: [],
  Edits: [...FILE_OPS, "mkdir", "rmdir"],
  Runs: ["run"],
  Denied: ["denied"],
  Verdicts: ["verdict", "submit"],
  Decisions: ["promote", "reject", "undo", "discard", "rewind", "resolve"],
};

/** @type {Record<string, Tone | undefined>} */
const TONES = {
  denied: "bad",
  reject: "bad",
  undo: "warn",
  verdict: "warn",
  promote: "good",
  run: "calm",
};

/** @type {[member: string, say: (value: string) => string][]} */
const DETAILS = [
  ["score", (value) => `score ${value}`],
  ["decidedBy", (value) => `capped by ${value}`],
  ["outcome", (value) => value],
  ["how", (value) => value],
  ["who", (value) => `by ${value}`],
  ["changeCount", (value) => count(Number(value), "file")],
  ["operation", (value) => value],
  ["rule", (value) => `rule ${value}`],
  ["length", (value) => count(Number(value), "byte")],
  ["size", (value) => `to ${count(Number(value), "byte")}`],
  ["mode", (value) => `mode ${value}`],
  ["target", (value) => `to ${value}`],
  ["toSeq", (value) => `to position ${value}`],
  ["way", (value) => value],
  ["intent", (value) => `“${value}”`],
  ["reason", (value) => `reason: ${value}`],
  ["command", (value) => `by ${value}`],
];

/** The verdict just before has the rest. */
const SUBMIT_DETAILS = ["outcome", "reason"];

/** @param {string} word */
const quoted = (word) =>
  /^[\w./+=:,@-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;

/**
 * @param {JournalRecord} record
 * @param {(file: Named, at: number) => unknown} show
 */
function recordRow(record, show) {
  const { seq, op, path, pathHex, to, toHex, argv } = record;
  const file = to === undefined ? { path: path ?? null, pathHex } : { path: to, pathHex: toHex };
  const name = typeof file.path === "string" && code(pathOf(file) || ".");
  const open = () => show(file, op === "unlink" ? seq - 1 : seq);
  const details = DETAILS.flatMap(([member, say]) => {
    if (op === "submit" && !SUBMIT_DETAILS.includes(member)) return [];
    const value = record[member];
    return value === undefined || value === null || value === "" ? [] : [say(String(value))];
  });
  return el(
    "li",
    TONES[op] ? `note ${TONES[op]}` : "",
    el("span", "faint seq", seq),
    el("time", { class: "faint", datetime: record.time }, clock(record.time)),
    el("span", "op", op),
    el(
      "span",
      "what",
      to !== undefined && [code(pathOf(record)), " → "],
      FILE_OPS.includes(op) ? button("link", open, name) : name,
      op === "run" && argv && el("code", "", block(argv.map(quoted).join(" "))),
      [" ", el("span", "faint", prose(details.join(", ")))],
    ),
  );
}

/** @param {string} name The sandbox's. */
export function journalPanel(name) {
  const viewer = fileViewer(name);
  const pattern = el("input", {
    type: "search",
    placeholder: "Path or pattern, such as *.py",
    "aria-label": "Filter by path",
  });
  const kind = el(
    "select",
    { "aria-label": "Filter by kind" },
    Object.keys(KINDS).map((it) => el("option", "", it)),
  );
  const total = el("span", { class: "faint", role: "status" });
  const list = el("ol", { class: "timeline", "aria-label": "Journal" });
  const foot = el("div");
  const turn = turns();

  /** @param {number} [before] Without it, the list starts anew. */
  async function load(before) {
    const isLatest = turn();
    const filters = { path: pattern.value.trim() || undefined, op: KINDS[kind.value] };
    try {
      const page = await api.journal(name, { ...filters, order: "newest", limit: PAGE, before });
      if (!isLatest()) return;
      const rows = page.records.map((record) => recordRow(record, viewer.show));
      if (before === undefined) {
        fill(list);
        fill(total, count(page.total, "record"));
      }
      list.append(...rows);
      if (before !== undefined && rows.length) Object.assign(rows[0], { tabIndex: -1 }).focus();
      viewer.setEnd(page.journalSeq);
      const { next } = page;
      const older = `Show older (${number(page.total - rows.length)} left)`;
      fill(
        foot,
        next !== null && button("wide", () => load(next), older),
        !page.total && empty("No record matches."),
      );
    } catch (error) {
      if (!isLatest()) return;
      if (before === undefined) for (const stale of [list, total]) fill(stale);
      fill(
        foot,
        failure(error, () => load(before)),
      );
    }
  }

  let timer = 0;
  pattern.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(() => load(), TYPING_MS);
  });
  kind.addEventListener("change", () => load());
  load();
  const timeline = el("div", "box", el("div", "tools", pattern, kind, total), list, foot);
  return el("div", "halves", timeline, viewer.element);
}
