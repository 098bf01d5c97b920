// Building elements. Every string passes through text.js, and none is ever parsed as markup.
import { inline, plain } from "./text.js";

/**
 * @typedef {Node | string | number | null | undefined | false} Leaf
 * @typedef {Leaf | Leaf[]} Child
 * @typedef {Record<string, string | number | boolean | null | undefined>} Attributes
 */

/**
 * Replaces an element's children.
 * @template {Element} T
 * @param {T} element
 * @param {Child[]} children
 */
export function fill(element, ...children) {
  element.replaceChildren();
  for (const child of children.flat()) {
    if (child instanceof Node) element.append(child);
    else if (typeof child === "number") element.append(String(child));
    else if (child) element.append(inline(child));
  }
  return element;
}

/**
 * @template {Element} T
 * @param {T} element
 * @param {Attributes} attributes
 */
export function set(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    const isFlag = typeof value === "boolean" && !name.startsWith("aria-");
    if (isFlag) element.toggleAttribute(name, value);
    else if (value === null || value === undefined) element.removeAttribute(name);
    else element.setAttribute(name, plain(String(value)));
  }
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {Attributes | string} attributes A string is the class.
 * @param {Child[]} children
 * @returns {HTMLElementTagNameMap[K]}
 */
export function el(tag, attributes = {}, ...children) {
  const all = typeof attributes === "string" ? { class: attributes || null } : attributes;
  return fill(set(document.createElement(tag), all), ...children);
}

/**
 * @param {keyof SVGElementTagNameMap} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  return fill(set(element, attributes), ...children);
}

/**
 * @param {Attributes | string} attributes
 * @param {() => unknown} action
 * @param {Child[]} children
 */
export function button(attributes, action, ...children) {
  const element = set(el("button", attributes, ...children), { type: "button" });
  element.addEventListener("click", () => action());
  return element;
}

/**
 * @param {string} label For those who cannot see it.
 * @param {string[]} headings
 * @param {HTMLElement} body
 */
export function table(label, headings, body) {
  const cells = headings.map((heading) => el("th", { scope: "col" }, heading));
  const head = el("thead", "", el("tr", "", cells));
  return el("div", "scroller", el("table", { class: "rows", "aria-label": label }, head, body));
}

/**
 * An element of index.html.
 * @param {string} id
 */
export function byId(id) {
  const element = document.getElementById(id);
  if (!element) throw new Error(`the page has no #${id}`);
  return element;
}
