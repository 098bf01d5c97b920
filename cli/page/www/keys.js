// Shortcuts of one key, and their help.
import { openDialog } from "./dialog.js";
import { button, el } from "./dom.js";

/** @typedef {[keys: string[], help: string, run: (which: number) => unknown]} Shortcut */

const OFF = "sentvibe-keys-off";
const TYPED_IN = "textarea, select, input:not([type=checkbox], [type=range])";

// Dictation can type a key by accident, so they can be switched off.
let enabled = true;
try {
  enabled = localStorage.getItem(OFF) === null;
} catch {
  // A browser may deny all storage. Then the setting lasts until the page is reloaded.
}

/** @param {boolean} wanted */
function enable(wanted) {
  enabled = wanted;
  try {
    if (wanted) localStorage.removeItem(OFF);
    else localStorage.setItem(OFF, "");
  } catch {
    // See above.
  }
}

/** @param {Shortcut[]} shortcuts */
export function showKeys(shortcuts) {
  const rows = shortcuts.flatMap(([keys, help]) => [
    el(
      "dt",
      "",
      keys.map((key) => el("kbd", "", key)),
    ),
    el("dd", "", help),
  ]);
  const box = el("input", { type: "checkbox", checked: enabled });
  box.addEventListener("change", () => enable(box.checked));
  const close = button({ autofocus: true }, () => dialog.close(), "Close");
  const dialog = openDialog(
    "Keyboard shortcuts",
    el("dl", "keys", rows),
    el(
      "p",
      "faint",
      "In the list of files, the arrows move, Space chooses and Enter goes to the diff. " +
        "In a reason, Ctrl+Enter confirms.",
    ),
    el("div", "buttons", el("label", "start", box, "Use these shortcuts"), close),
  );
}

/** @param {Shortcut[]} shortcuts */
export function listenForKeys(shortcuts) {
  document.addEventListener("keydown", (event) => {
    const { target, key } = event;
    // Some layouts need AltGr for a bracket, and report it as Ctrl and Alt.
    const isChord =
      (event.ctrlKey || event.altKey || event.metaKey) && !event.getModifierState("AltGraph");
    if (!enabled || isChord || document.querySelector("dialog[open]")) return;
    if (target instanceof HTMLElement && target.matches(TYPED_IN)) {
      if (key === "Escape") target.blur();
      return;
    }
    const shortcut = shortcuts.find(([keys]) => keys.includes(key));
    if (!shortcut) return;
    event.preventDefault();
    shortcut[2](shortcut[0].indexOf(key));
  });
}
