// Modal dialogs. The browser keeps the focus inside one, and gives it back afterwards.
/** @import { Child } from "./dom.js" */
import { button, el, fill, set } from "./dom.js";

let opened = 0;

/**
 * @param {string} title
 * @param {Child[]} children
 */
export function openDialog(title, ...children) {
  const heading = el("h2", { id: `dialog-${++opened}` }, title);
  const dialog = el("dialog", { "aria-labelledby": heading.id }, heading, ...children);
  dialog.addEventListener("close", () => dialog.remove());
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/** A dialog that asks before it acts. While it acts, it can be neither repeated nor dismissed. */
export class Question {
  body = el("div", "stack");
  #problem = el("p", { class: "problem", role: "alert" });
  #confirm = el("button", { type: "submit", autofocus: true });
  #cancel = button("", () => this.close(), "Cancel");
  /** @type {(() => Promise<void>) | undefined} */
  #action;
  #busy = false;
  #dialog;

  /**
   * @param {string} title
   * @param {string} label Of the button, which does nothing until `offer`.
   */
  constructor(title, label) {
    fill(set(this.#confirm, { class: "primary", "aria-disabled": true }), label);
    const form = el(
      "form",
      "",
      this.body,
      this.#problem,
      el("div", "buttons", this.#cancel, this.#confirm),
    );
    form.addEventListener("submit", (event) => {
      event.preventDefault();
      this.#act();
    });
    form.addEventListener("keydown", (event) => {
      // A key that is held down must not answer the question that it raised.
      if (event.key === "Enter" && event.repeat) event.preventDefault();
      else if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
    });
    this.#dialog = openDialog(title, form);
    this.#dialog.addEventListener("cancel", (event) => this.#busy && event.preventDefault());
  }

  get isOpen() {
    return this.#dialog.open;
  }

  async #act() {
    if (!this.#action || this.#busy) return;
    this.#setBusy(true);
    this.complain();
    await this.#action().finally(() => this.#setBusy(false));
  }

  /** @param {boolean} busy */
  #setBusy(busy) {
    this.#busy = this.#cancel.disabled = busy;
    set(this.#confirm, { "aria-disabled": busy });
  }

  /**
   * @param {() => Promise<void>} action
   * @param {{ label?: string, danger?: boolean }} look
   */
  offer(action, { label, danger } = {}) {
    this.#action = action;
    set(this.#confirm, { class: danger ? "primary danger" : "primary", "aria-disabled": false });
    if (label) fill(this.#confirm, label);
  }

  /** @param {Child[]} children */
  complain(...children) {
    fill(this.#problem, ...children);
  }

  close() {
    this.#dialog.close();
  }
}
