// Tabs whose panels are built when they are first shown.
import { button, el, set } from "./dom.js";

/** @typedef {{ id: string, label: string, badge?: Node | false, build: () => Node }} Tab */

export class Tabs {
  #items;

  /**
   * @param {Tab[]} tabs
   * @param {string} first
   */
  constructor(tabs, first) {
    this.#items = tabs.map(({ id, label, badge, build }) => {
      const attributes = { role: "tab", id: `tab-${id}`, "aria-controls": `panel-${id}` };
      const tab = button(attributes, () => this.show(id), label, " ", badge);
      const panel = el("div", { role: "tabpanel", id: `panel-${id}`, "aria-labelledby": tab.id });
      return { id, build, tab, panel };
    });
    const list = el(
      "div",
      { role: "tablist", "aria-label": "Details" },
      this.#items.map(({ tab }) => tab),
    );
    list.addEventListener("keydown", (event) => {
      const at = this.#items.findIndex(({ id }) => id === this.current);
      const targets = new Map([
        ["ArrowRight", at + 1],
        ["ArrowLeft", at - 1],
        ["Home", 0],
        ["End", -1],
      ]);
      const target = targets.get(event.key);
      if (target === undefined || event.altKey) return;
      event.preventDefault();
      this.focus(target % tabs.length);
    });
    this.element = el(
      "div",
      "tabs",
      list,
      this.#items.map(({ panel }) => panel),
    );
    this.current = first;
    this.show(first);
  }

  /** @param {string} wanted */
  show(wanted) {
    this.current = wanted;
    for (const { id, build, tab, panel } of this.#items) {
      set(tab, { "aria-selected": id === wanted, tabindex: id === wanted ? 0 : -1 });
      panel.hidden = id !== wanted;
      if (id === wanted && !panel.hasChildNodes()) panel.append(build());
    }
  }

  /** @param {number | string} which A place or an id. */
  focus(which) {
    const item =
      typeof which === "number"
        ? this.#items.at(which)
        : this.#items.find(({ id }) => id === which);
    if (!item) return;
    this.show(item.id);
    item.tab.focus();
  }
}
