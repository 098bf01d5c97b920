// The strips above a change, which a screen reader announces as they appear.
/** @import { Child } from "./dom.js" */
/** @import { Tone } from "./format.js" */
import { button, byId, el, fill } from "./dom.js";
import { told } from "./parts.js";

/**
 * @typedef {object} Notice
 * @property {Tone} tone
 * @property {string} title
 * @property {Child} text
 * @property {{ label: string, run: () => unknown }} [action]
 */

/** @param {string} id Of a live region in index.html. */
function slot(id) {
  const region = byId(id);
  /** @param {Notice} [notice] Without one, the strip goes. */
  return (notice) => {
    if (!notice) return void fill(region);
    const { tone, title, text, action } = notice;
    const strip = el(
      "div",
      `notice ${tone}`,
      el("p", "", el("strong", "", title), " ", text),
      action && button("", action.run, action.label),
    );
    if (strip.textContent !== region.textContent) fill(region, strip);
  };
}

/** What came of the last thing that the person did. */
export const tellOutcome = slot("outcome");
/** What has happened elsewhere since the view was loaded. */
export const tellNews = slot("news");

const tellRemarks = slot("remarks");
/** @type {Set<string>} */
const remarks = new Set();

/**
 * A notice of the server's. It can say where a person's file was put, so it stays until dismissed.
 * @param {string} remark
 */
export function passOn(remark) {
  remarks.add(remark);
  const run = () => {
    remarks.clear();
    tellRemarks();
  };
  const text = told([...remarks].join("\n"));
  tellRemarks({ tone: "warn", title: "Note:", text, action: { label: "Dismiss", run } });
}
