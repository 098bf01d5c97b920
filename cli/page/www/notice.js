// The strips above a change, which a screen reader announces as they appear.
/** @import { Child } from "./dom.js" */
/** @import { Tone } from "./format.js" */
import { button, byId, el, fill } from "./dom.js";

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
