// The list of sandboxes, with those that wait for a person first.
/** @import { Sandbox } from "./types.js" */
import { byId, el, fill } from "./dom.js";
import { count } from "./format.js";
import { scoreTag, tag } from "./parts.js";

/** @param {string} name */
export const addressOf = (name) => `#${new URLSearchParams({ sandbox: name })}`;

export const nameInAddress = () => new URLSearchParams(location.hash.slice(1)).get("sandbox");

/** @param {Sandbox[]} sandboxes */
export const inOrder = (sandboxes) =>
  [...sandboxes].sort((a, b) => Number(b.waiting) - Number(a.waiting));

/** @param {Sandbox} sandbox */
function badge({ fault, conflicts, changes, verdict }) {
  if (fault) return tag("bad", "damaged");
  if (conflicts) return tag("bad", "conflict");
  return changes > 0 && verdict?.current && scoreTag(verdict.score);
}

/** @param {Sandbox} sandbox */
function state({ fault, changes, verdict, waiting, rejected }) {
  if (fault || !changes) return fault ?? "Nothing pending";
  const files = count(changes, "file");
  if (!waiting) return `${files} · ${rejected ? "rejected" : "not scored"}`;
  return verdict?.intent ? `${files} · ${verdict.intent.replace(/\s+/g, " ")}` : files;
}

/**
 * @param {Sandbox[]} sandboxes
 * @param {string | undefined} current
 */
export function showSandboxes(sandboxes, current) {
  /** @param {Sandbox} sandbox */
  const item = (sandbox) => {
    const link = {
      href: addressOf(sandbox.name),
      "aria-current": sandbox.name === current ? "page" : null,
    };
    const parts = [
      el("strong", "", sandbox.name),
      badge(sandbox),
      el("span", "faint state", state(sandbox)),
    ];
    return el("li", "", el("a", link, parts));
  };
  const [waiting, others] = [true, false].map((is) =>
    sandboxes.filter((one) => one.waiting === is).map(item),
  );
  const fresh = el(
    "div",
    "",
    el("h2", { id: "waiting" }, "Waiting for review"),
    waiting.length ? el("ul", { "aria-labelledby": "waiting" }, waiting) : el("p", "faint", "None"),
    others.length > 0 && [
      el("h2", { id: "others" }, "Other sandboxes"),
      el("ul", { "aria-labelledby": "others" }, others),
    ],
  );
  const nav = byId("sandboxes");
  if (nav.firstChild?.isEqualNode(fresh)) return;
  const focused = nav.querySelector("a:focus")?.getAttribute("href");
  fill(nav, fresh);
  [...nav.querySelectorAll("a")].find((link) => link.getAttribute("href") === focused)?.focus();
}
