// The Changes tab: an index beside the diffs, a page of files at a time, and the choice among them.
/** @import { Entry, Snapshot } from "./snapshot.js" */
/** @import { Finding } from "./types.js" */
import { button, byId, el, fill, set } from "./dom.js";
import { fileView } from "./file.js";
import { number } from "./format.js";
import { empty, failure, turns } from "./parts.js";
import { loadDiffs } from "./snapshot.js";
import { pathOf } from "./text.js";

const PAGE = 40;
const SLIVER_PX = 24;
const TYPING_MS = 120;

export class Changes {
  /** @type {ReturnType<typeof fileView>[]} Those of the page. */
  #views = [];
  #start = 0;
  #current = 0;
  /** @type {Finding | undefined} */
  #finding;
  #loading = Promise.resolve();
  #isMoving = false;
  #turn = turns();

  #filter = el("input", {
    type: "search",
    placeholder: "Filter files",
    "aria-label": "Filter files",
  });
  #all = el("input", { type: "checkbox", "aria-label": "Choose all that match the filter" });
  #index = el("ul", { "aria-label": "Changed files" });
  #diffs = el("div", "stack diffs");
  #ranges = [el("span", { class: "faint", role: "status" }), el("span", "faint")];
  #earlier = this.#ranges.map(() => button("", () => this.turnPage(-1), "Previous"));
  #later = this.#ranges.map(() => button("", () => this.turnPage(1), "Next"));

  #snapshot;
  #matching;
  #chosen;
  #onChoice;

  /**
   * @param {Snapshot} snapshot
   * @param {Set<string>} chosen Paths; it is changed in place.
   * @param {() => void} onChoice
   */
  constructor(snapshot, chosen, onChoice) {
    this.#snapshot = snapshot;
    this.#matching = snapshot.entries;
    this.#chosen = chosen;
    this.#onChoice = onChoice;
    const [top, bottom] = this.#ranges.map((range, i) =>
      el(
        "div",
        { class: "pager", hidden: snapshot.entries.length <= PAGE },
        range,
        this.#earlier[i],
        this.#later[i],
      ),
    );
    const index = el(
      "div",
      "box index",
      el("div", "tools", this.#all, this.#filter),
      top,
      this.#index,
    );
    this.element = el("div", "changes", index, el("div", "stack", this.#diffs, bottom));
    this.#listen();
    this.#showPage(0);
  }

  #listen() {
    let timer = 0;
    this.#filter.addEventListener("input", () => {
      clearTimeout(timer);
      timer = setTimeout(() => this.#applyFilter(), TYPING_MS);
    });
    this.#all.addEventListener("change", () => {
      const chosen = this.#all.checked;
      this.#applyFilter();
      this.#choose(this.#matching, chosen);
    });
    this.#index.addEventListener("keydown", (event) => {
      const targets = new Map([
        ["ArrowDown", this.#current + 1],
        ["ArrowUp", this.#current - 1],
        ["PageDown", this.#current + PAGE],
        ["PageUp", this.#current - PAGE],
        ["Home", 0],
        ["End", Infinity],
      ]);
      const target = targets.get(event.key);
      if (target !== undefined) this.#select(target)?.link.focus();
      else if (event.key === " " && event.target instanceof HTMLButtonElement) this.toggle();
      else return;
      event.preventDefault();
    });
    this.#diffs.addEventListener("focusin", ({ target }) => {
      const at = this.#views.findIndex(
        ({ section }) => target instanceof Node && section.contains(target),
      );
      if (at >= 0) this.#select(this.#start + at);
    });
  }

  #applyFilter() {
    const wanted = this.#filter.value.trim().toLowerCase();
    const matching = this.#snapshot.entries.filter(({ path }) =>
      path.toLowerCase().includes(wanted),
    );
    const old = this.#matching;
    if (matching.length === old.length && matching.every((entry, i) => entry === old[i])) return;
    this.#matching = matching;
    this.#showPage(0);
  }

  /**
   * @param {Entry[]} entries
   * @param {boolean} chosen
   */
  #choose(entries, chosen) {
    for (const { path } of entries) this.#chosen[chosen ? "add" : "delete"](path);
    this.#showChoice();
    this.#onChoice();
  }

  #showChoice() {
    for (const view of this.#views) view.setChosen(this.#chosen.has(view.entry.path));
    const chosen = this.#matching.filter(({ path }) => this.#chosen.has(path)).length;
    this.#all.checked = chosen > 0 && chosen === this.#matching.length;
    this.#all.indeterminate = chosen > 0 && !this.#all.checked;
  }

  /** @param {number} start */
  #showPage(start) {
    const total = this.#matching.length;
    this.#start = this.#current = start;
    this.#views = this.#matching.slice(start, start + PAGE).map((entry, i) =>
      fileView(entry, {
        choose: (chosen) => this.#choose([entry], chosen),
        go: () => this.#go(start + i),
      }),
    );
    fill(
      this.#index,
      this.#views.map(({ row }) => row),
    );
    fill(
      this.#diffs,
      total ? this.#views.map(({ section }) => section) : empty("No changed file matches."),
    );
    const ends = [Math.min(start + 1, total), start + this.#views.length];
    const range = `${ends.map(number).join("–")} of ${number(total)}`;
    for (const element of this.#ranges) fill(element, range);
    for (const element of this.#earlier) set(element, { disabled: start === 0 });
    for (const element of this.#later) set(element, { disabled: start + PAGE >= total });
    this.#views[0]?.setCurrent(true);
    this.#showChoice();
    this.#loading = this.#load();
  }

  async #load() {
    const isLatest = this.#turn();
    const views = this.#views;
    try {
      const diffs = await loadDiffs(
        this.#snapshot,
        views.map(({ entry }) => entry),
      );
      if (!isLatest()) return;
      for (const { entry, show, body } of views) {
        const file = diffs.get(entry.path);
        /** @param {number} line */
        const loadFrom = async (line) =>
          (await loadDiffs(this.#snapshot, [entry], line)).get(entry.path);
        if (file) show(file, loadFrom);
        else fill(body, empty("The server gave no diff for this path."));
      }
    } catch (error) {
      for (const { body } of views) fill(body);
      if (views.length)
        fill(
          views[0].body,
          failure(error, () => this.#load()),
        );
    }
  }

  /**
   * Makes one of the matching files the current one, on whichever page.
   * @param {number} wanted
   */
  #select(wanted) {
    const at = Math.max(0, Math.min(wanted, this.#matching.length - 1));
    if (at - (at % PAGE) !== this.#start) this.#showPage(at - (at % PAGE));
    this.#current = at;
    this.#views.forEach((view, i) => view.setCurrent(this.#start + i === at));
    return this.#views.at(at - this.#start);
  }

  /**
   * @param {number} at
   * @param {Finding} [finding]
   */
  async #go(at, finding) {
    const view = this.#select(at);
    if (!view) return;
    view.section.focus({ preventScroll: true });
    this.#isMoving = true;
    await this.#loading;
    this.#isMoving = false;
    if (view !== this.#views[this.#current - this.#start]) return;
    const box = finding && view.boxOf(finding);
    view.row.scrollIntoView({ block: "nearest" });
    (box ?? view.section).scrollIntoView({ block: box ? "center" : "start" });
    box?.focus({ preventScroll: true });
  }

  /**
   * If the person has scrolled away from the current file, the first in sight takes its place.
   * @returns {boolean} Whether it did.
   */
  #catchUp() {
    const edge = byId("top").getBoundingClientRect().bottom;
    const inSight = this.#views.map(({ section }) => {
      const { top, bottom } = section.getBoundingClientRect();
      return bottom > edge + SLIVER_PX && top < innerHeight;
    });
    if (this.#isMoving || inSight[this.#current - this.#start] || !inSight.includes(true))
      return false;
    this.#select(this.#start + inSight.indexOf(true));
    return true;
  }

  /** @param {number} step */
  turnPage(step) {
    return this.#go(this.#start + step * PAGE);
  }

  /**
   * The first step from elsewhere goes to the current file.
   * @param {number} step
   */
  stepFile(step) {
    const { activeElement } = document;
    if (!this.#index.contains(activeElement) && this.#catchUp()) return this.#go(this.#current);
    const isHere = this.#diffs.contains(activeElement) || this.#index.contains(activeElement);
    return this.#go(this.#current + (isHere ? step : 0));
  }

  /**
   * In the order of the page, round and round.
   * @param {number} step
   */
  stepFinding(step) {
    const all = this.#snapshot.entries.flatMap(({ findings }) =>
      [...findings].sort((a, b) => (a.line ?? 0) - (b.line ?? 0)),
    );
    const from = this.#finding ? all.indexOf(this.#finding) + step : Math.min(step, 0);
    const next = all.at(from % all.length);
    if (next) this.reveal(next);
  }

  /** @param {Finding} finding On a changed file. */
  reveal(finding) {
    const wanted = pathOf(finding);
    const find = () => this.#matching.findIndex(({ path }) => path === wanted);
    if (find() < 0) {
      this.#filter.value = "";
      this.#applyFilter();
    }
    this.#finding = finding;
    return this.#go(find(), finding);
  }

  toggle() {
    if (!this.#index.contains(document.activeElement)) this.#catchUp();
    const entry = this.#matching.at(this.#current);
    if (entry) this.#choose([entry], !this.#chosen.has(entry.path));
  }

  focusFilter() {
    this.#filter.select();
    this.#filter.focus();
  }
}
