// A changed file: its row in the index, and its section among the diffs.
/** @import { Entry } from "./snapshot.js" */
/** @import { FileDiff, Finding } from "./types.js" */
import { fileDiff } from "./diff.js";
import { button, el, fill, set } from "./dom.js";
import { findingTone } from "./findings.js";
import { count, number } from "./format.js";
import { code, tag } from "./parts.js";
import { exact } from "./text.js";

const LETTERS = { added: "A", modified: "M", deleted: "D", renamed: "R", mode: "P", type: "T" };

/** @param {Entry} entry */
function flag({ change, findings, touched }) {
  if (change.conflict) return tag("bad", "conflict");
  if (touched) return tag("warn", "newer");
  if (!findings.length) return null;
  const label = { role: "img", "aria-label": count(findings.length, "finding") };
  return set(tag(findingTone(findings[0]), findings.length), label);
}

/**
 * @param {Entry} entry
 * @param {{ choose: (chosen: boolean) => void, go: () => void }} on
 */
export function fileView(entry, { choose, go }) {
  const { path, change } = entry;
  // The index is one stop for the Tab key, and has its own keys; these boxes are for the pointer.
  const [inIndex, inHead] = [-1, null].map((tabindex) => {
    const box = el("input", { type: "checkbox", tabindex, "aria-label": `Choose ${path}` });
    box.addEventListener("change", () => choose(box.checked));
    return box;
  });
  const cut = path.lastIndexOf("/") + 1;
  const name = [
    el("code", "base", path.slice(cut)),
    el("code", "folder", path.slice(0, Math.max(0, cut - 1))),
  ];
  const link = button(
    { class: "name", tabindex: -1, title: path, "aria-label": `${path}, ${change.kind}` },
    go,
    name,
  );
  const letter = el(
    "span",
    { class: `kind ${change.kind}`, "aria-hidden": true },
    LETTERS[change.kind],
  );
  const row = el("li", "", inIndex, letter, link, flag(entry));

  const from = change.from === undefined ? [] : [code(exact(change.from, change.fromHex)), " → "];
  const figures = el("span", "figures end");
  const head = el(
    "header",
    "",
    [inHead, el("h2", "", from, code(path)), el("span", "faint", change.kind)],
    [
      change.conflict && tag("bad", "conflict"),
      entry.touched && tag("warn", "written since you looked"),
      figures,
    ],
  );
  const body = el("div", "", el("p", "remark", "Loading…"));
  const section = el(
    "section",
    { class: "box file", tabindex: -1, "aria-label": path },
    head,
    body,
  );
  /** @type {Map<Finding, HTMLElement>} */
  let boxes = new Map();

  return {
    entry,
    row,
    link,
    section,
    body,
    /** @param {Finding} finding */
    boxOf: (finding) => boxes.get(finding),
    /** @param {boolean} chosen */
    setChosen(chosen) {
      inIndex.checked = inHead.checked = chosen;
    },
    /** @param {boolean} current */
    setCurrent(current) {
      set(link, { tabindex: current ? 0 : -1, "aria-current": current || null });
      section.classList.toggle("current", current);
    },
    /**
     * @param {FileDiff} file
     * @param {Parameters<typeof fileDiff>[2]} loadFrom
     */
    show(file, loadFrom) {
      const diff = fileDiff(entry, file, loadFrom);
      boxes = diff.boxes;
      fill(body, diff.element);
      fill(
        figures,
        file.added > 0 && el("span", "good", `+${number(file.added)}`),
        file.removed > 0 && el("span", "bad", `−${number(file.removed)}`),
      );
    },
  };
}
