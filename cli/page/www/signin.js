// Asking for a token, when the tab has none or the server no longer takes it.
import { openDialog } from "./dialog.js";
import { el, fill } from "./dom.js";
import { told } from "./parts.js";
import { currentToken, keepToken } from "./token.js";

const ADVICE =
  "Open the link that the running `sentvibe serve` printed. If that has expired, run " +
  "`sentvibe token --role reviewer` in the project, and paste what it prints.";

/** @type {HTMLDialogElement | undefined} */
let dialog;

export const isAskingForToken = () => Boolean(dialog?.open);

export const stopAskingForToken = () => dialog?.close();

/**
 * What is on screen stays behind it, with any choice of files and any reason half typed.
 * @param {() => unknown} then Called once there is a token to try.
 */
export function askForToken(then) {
  if (isAskingForToken()) return;
  // Not a password field, which a browser would offer to remember.
  const input = el("input", {
    type: "text",
    autocomplete: "off",
    spellcheck: "false",
    required: true,
  });
  const problem = el("p", { class: "problem", role: "alert" });
  const form = el(
    "form",
    "stack",
    el("p", "", told(ADVICE)),
    el("label", "field", "Token or link", input),
    problem,
    el("div", "buttons", el("button", { type: "submit", class: "primary" }, "Continue")),
  );
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    if (!keepToken(input.value))
      return void fill(problem, "That is neither a token nor a link with one.");
    stopAskingForToken();
    then();
  });
  dialog = openDialog(
    currentToken() ? "The link has expired, or is not valid" : "This page needs a token",
    form,
  );
  dialog.addEventListener("cancel", (event) => event.preventDefault());
}
