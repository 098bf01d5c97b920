// A file as it was at any position of the journal.
/** @import { Named, PastFile } from "./types.js" */
import * as api from "./api.js";
import { el, fill, set } from "./dom.js";
import { count } from "./format.js";
import { code, codeLine, empty, explain, fillInSteps, turns } from "./parts.js";
import { exact, hexOf, pathOf, plain } from "./text.js";

const LINES_A_STEP = 2000;

/** @param {PastFile} file */
function contents(file) {
  if (file.contents === null) {
    return [empty("It is too large for this page; ", code("sentvibe log --show"), " prints it.")];
  }
  if (file.binary) return [empty("Its contents are binary.")];
  if (!file.size) return [empty("It is empty.")];
  const lines = exact(file.contents, file.contentsHex).replace(/\n$/, "").split("\n");
  const body = el("tbody");
  /** @type {(line: string, index: number) => HTMLElement} */
  const row = (line, i) =>
    el("tr", "", el("td", "number", i + 1), el("td", "code", codeLine(line)));
  const more = fillInSteps(body, lines, row, LINES_A_STEP);
  const columns = el("colgroup", "", el("col", "number"), el("col"));
  return [el("table", { class: "lines", "aria-label": "Contents" }, columns, body), more];
}

/** @param {PastFile} file */
function caption(file) {
  const facts = `${file.type}, mode ${file.mode.replace(/^0/, "")}, ${count(file.size, "byte")}`;
  const doubt =
    " The journal saw the real file only earlier or later; this is the nearest version.";
  const parts = [code(pathOf(file)), ` at position ${file.seq}: ${facts}.`, !file.exact && doubt];
  return el("p", { class: "remark", role: "status" }, parts);
}

/** @param {string} name The sandbox's. */
export function fileViewer(name) {
  const path = el("input", {
    type: "text",
    placeholder: "Path",
    "aria-label": "File",
    spellcheck: "false",
  });
  const position = el("input", { type: "number", min: 0, value: 0, required: true });
  const slider = el("input", { type: "range", min: 0, "aria-label": "Move through the journal" });
  const body = el(
    "div",
    { class: "past", tabindex: 0, role: "group", "aria-label": "The file at that position" },
    empty("Pick a file in the timeline, or type a path, to see it as it was at any position."),
  );
  const form = el(
    "form",
    "tools",
    [path, el("label", "", "Position ", position), slider],
    el("button", { type: "submit" }, "Show"),
  );
  const turn = turns();
  /** @type {Named | undefined} The field cannot hold every name exactly. */
  let picked;

  async function load() {
    const isLatest = turn();
    if (!path.value || !form.reportValidity()) return;
    let shown;
    try {
      const file = await api.file(
        name,
        hexOf(picked ?? { path: path.value }),
        position.valueAsNumber,
      );
      shown = [caption(file), ...contents(file)];
    } catch (error) {
      shown = [set(empty(explain(error)), { role: "status" })];
    }
    if (isLatest()) fill(body, shown);
  }

  path.addEventListener("input", () => (picked = undefined));
  position.addEventListener("input", () => (slider.value = position.value));
  slider.addEventListener("input", () => (position.value = slider.value));
  slider.addEventListener("change", load);
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    load();
  });

  const element = el(
    "section",
    { class: "box viewer", "aria-label": "A file as it was" },
    form,
    body,
  );
  return {
    element,
    /** @param {number} last The journal's last position. */
    setEnd(last) {
      position.max = slider.max = String(last);
      if (!path.value) position.value = slider.value = String(last);
    },
    /**
     * @param {Named} file
     * @param {number} at
     */
    async show(file, at) {
      picked = file;
      path.value = plain(pathOf(file));
      position.value = slider.value = String(at);
      await load();
      element.scrollIntoView({ block: "nearest" });
    },
  };
}
