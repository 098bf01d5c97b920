// The token of the link. It leaves the address bar at once, and lasts as long as the tab.

const KEY = "sentvibe-token";

/** @type {string | null} */
let token = null;

// A browser may deny all storage. Then the token lasts until the page is reloaded.
try {
  token = sessionStorage.getItem(KEY);
} catch {
  token = null;
}

export const currentToken = () => token;

/**
 * @param {string} text A token, or a link with one.
 * @returns {boolean} Whether there was one.
 */
export function keepToken(text) {
  const found = /(?:^|[#&]token=)([\w-]+\.[\w-]+\.[\w-]+)(?:&|$)/.exec(text.trim());
  if (!found) return false;
  token = found[1];
  try {
    sessionStorage.setItem(KEY, token);
  } catch {
    // See above.
  }
  return true;
}

/** @returns {boolean} Whether the address had a token. */
export function takeTokenFromAddress() {
  const fragment = new URLSearchParams(location.hash.slice(1));
  const given = fragment.get("token");
  if (given === null) return false;
  fragment.delete("token");
  const rest = fragment.toString();
  history.replaceState(null, "", rest ? `#${rest}` : location.pathname);
  return keepToken(given);
}
