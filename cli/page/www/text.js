// Untrusted text, made safe to look at: nothing in it may hide, or move what is around it.

// What draws nothing, passes for a space, or steers the layout. \p{Cs} are the stray bytes below.
const HIDDEN = String.raw`[\p{Cc}\p{Cf}\p{Cs}\p{Z}\p{Default_Ignorable_Code_Point}\u2800]`;
const IN_NAMES = new RegExp(`(?:(?! )${HIDDEN})+`, "gu");
const IN_BLOCKS = new RegExp(`(?:(?![ \\t\\n])${HIDDEN})+`, "gu");

const STRAY_BYTE = 0xdc00;
/** @type {Record<string, string>} */
const NAMED = { "\t": "\\t", "\n": "\\n", "\r": "\\r" };

/** @param {string} character */
function spell(character) {
  const code = character.codePointAt(0) ?? 0;
  const isByte = code < 0x80 || (code & ~0xff) === STRAY_BYTE;
  if (isByte) return NAMED[character] ?? `\\x${(code & 0xff).toString(16).padStart(2, "0")}`;
  return `U+${code.toString(16).toUpperCase().padStart(4, "0")}`;
}

/** @param {string} run */
const spellRun = (run) => Array.from(run, spell).join(" ");

/**
 * @param {string} text
 * @param {RegExp} hidden
 */
function mark(text, hidden) {
  if (text.search(hidden) < 0) return document.createTextNode(text);
  const fragment = document.createDocumentFragment();
  let end = 0;
  for (const match of text.matchAll(hidden)) {
    const badge = document.createElement("span");
    // Whole files end their lines this way. Anywhere else, it may end one for a compiler alone.
    const endsLine = match[0] === "\r" && text[match.index + 1] === "\n";
    badge.className = endsLine ? "invisible quiet" : "invisible";
    badge.textContent = spellRun(match[0]);
    fragment.append(text.slice(end, match.index), badge);
    end = match.index + match[0].length;
  }
  fragment.append(text.slice(end));
  return fragment;
}

/**
 * One line, such as a name.
 * @param {string} text
 */
export const inline = (text) => mark(text, IN_NAMES);

/**
 * Code, output or prose, whose tabs and newlines stay what they are.
 * @param {string} text
 */
export const block = (text) => mark(text, IN_BLOCKS);

/**
 * For an attribute or the title, where there can be no badge.
 * @param {string} text
 */
export const plain = (text) => text.replace(IN_NAMES, (run) => `<${spellRun(run)}>`);

// Well-formed UTF-8 beyond ASCII, or else any one such byte, in a string of bytes.
const SEQUENCE = new RegExp(
  [
    "[\xc2-\xdf][\x80-\xbf]",
    "(?:\xe0[\xa0-\xbf]|\xed[\x80-\x9f]|[\xe1-\xec\xee\xef][\x80-\xbf])[\x80-\xbf]",
    "(?:\xf0[\x90-\xbf]|\xf4[\x80-\x8f]|[\xf1-\xf3][\x80-\xbf])[\x80-\xbf]{2}",
    "[\x80-\xff]",
  ].join("|"),
  "g",
);

/** @param {string} bytes */
function decodeSequence(bytes) {
  const [lead = 0, ...rest] = Array.from(bytes, (byte) => byte.charCodeAt(0));
  if (rest.length === 0) return String.fromCharCode(STRAY_BYTE + lead);
  const bits = lead & (0x3f >> rest.length);
  return String.fromCodePoint(rest.reduce((code, byte) => (code << 6) | (byte & 0x3f), bits));
}

/**
 * The API gives bytes that are not UTF-8 in hexadecimal too. Each stray byte becomes a lone
 * surrogate here, so that two different names never look or compare the same.
 * @param {string} text
 * @param {string | undefined} hex
 */
export function exact(text, hex) {
  if (hex === undefined) return text;
  const bytes = hex.replace(/../g, (pair) => String.fromCharCode(parseInt(pair, 16)));
  return bytes.replace(SEQUENCE, decodeSequence);
}

/** @param {{ path?: string | null, pathHex?: string }} item */
export const pathOf = (item) => exact(item.path ?? "", item.pathHex);

/**
 * A name's bytes, which survive any URL.
 * @param {{ path?: string | null, pathHex?: string }} item
 */
export function hexOf({ path, pathHex }) {
  const bytes = new TextEncoder().encode(path ?? "");
  return pathHex ?? Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}
