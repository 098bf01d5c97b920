// The view of one snapshot: its heading and decisions, the summary, and the tabs.
/** @import { Matter } from "./decide.js" */
/** @import { Locate } from "./findings.js" */
/** @import { Notice } from "./notice.js" */
/** @import { Snapshot } from "./snapshot.js" */
import { behindPanel } from "./behind.js";
import { Changes } from "./changes.js";
import { checkTone, checksPanel } from "./checks.js";
import * as decisions from "./decide.js";
import { button, el, fill, set } from "./dom.js";
import { findingsPanel } from "./findings.js";
import { clock, count, number, short } from "./format.js";
import { journalPanel } from "./journal.js";
import { code, empty, prose, tag } from "./parts.js";
import { submissionsPanel } from "./submissions.js";
import { summary } from "./summary.js";
import { Tabs } from "./tabs.js";
import { pathOf } from "./text.js";

/**
 * @typedef {object} Host
 * @property {() => boolean} mayDecide
 * @property {(notice: Notice) => void} done
 * @property {() => unknown} score
 */

/** @param {Snapshot} snapshot */
function heading({ name, status, submission, submissions }) {
  const isPending = status.changes.length > 0;
  const stated = submission?.intent
    ? submission
    : submissions.filter(({ intent }) => intent).at(-1);
  const intent = isPending && stated?.intent;
  const facts = isPending && [
    ` · ${count(status.changes.length, "file")} · candidate `,
    code(short(status.candidate ?? "")),
    submission && ` · submitted ${clock(submission.time)}`,
    intent &&
      stated.candidate !== status.candidate &&
      ` · the intent is that of submission ${stated.number}`,
  ];
  const title = intent ? prose(intent) : isPending ? "No intent was stated" : name;
  return el(
    "div",
    "title",
    el(
      "h1",
      { class: "clamp", tabindex: -1, title: intent ? `The agent says: ${intent}` : null },
      title,
    ),
    el("p", "faint", "Sandbox ", el("strong", "", name), facts),
  );
}

export class Review {
  /** @type {Changes | undefined} */
  #changes;
  #outdated = false;
  #host;
  #buttons = {
    undo: button({ "aria-keyshortcuts": "u" }, () => this.decide("undo"), "Undo last promotion"),
    reject: button({ "aria-keyshortcuts": "r" }, () => this.decide("reject")),
    approve: button({ class: "primary", "aria-keyshortcuts": "a" }, () => this.decide("approve")),
  };

  /**
   * @param {Snapshot} snapshot
   * @param {Host} host
   * @param {Review} [previous] Its tab is kept, and its choice of files if the candidate is too.
   */
  constructor(snapshot, host, previous) {
    /** @type {Snapshot} */
    this.snapshot = snapshot;
    this.#host = host;
    const kept = previous?.snapshot.name === snapshot.name ? previous : undefined;
    const isSame = kept?.snapshot.status.candidate === snapshot.status.candidate;
    /** @type {Set<string>} */
    this.chosen = new Set(isSame ? kept?.chosen : []);
    const paths = new Set(snapshot.entries.map(({ path }) => path));
    /** @type {Locate} */
    const locate = (finding) =>
      paths.has(pathOf(finding)) ? () => this.changes()?.reveal(finding) : undefined;
    /** @type {Tabs} */
    this.tabs = new Tabs(this.#listTabs(locate), isSame && kept ? kept.tabs.current : "changes");
    const showTab = (/** @type {string} */ id) => this.tabs.focus(id);
    this.head = [heading(snapshot), el("div", "buttons", Object.values(this.#buttons))];
    this.body = [summary(snapshot, { locate, showTab, score: host.score }), this.tabs.element];
    this.updateButtons();
  }

  /**
   * @param {Locate} locate
   * @returns {import("./tabs.js").Tab[]}
   */
  #listTabs(locate) {
    const { snapshot } = this;
    const { name, status, report } = snapshot;
    const badge = (size = 0) => size > 0 && tag("calm", number(size));
    const failing = report?.checks.filter((check) => checkTone(check) === "bad").length;
    const changes = () => {
      if (!snapshot.entries.length) return empty("No file differs from the real tree.");
      this.#changes = new Changes(snapshot, this.chosen, () => this.updateButtons());
      return this.#changes.element;
    };
    return [
      { id: "changes", label: "Changes", badge: badge(status.changes.length), build: changes },
      {
        id: "findings",
        label: "Findings",
        badge: badge(report?.findings.length),
        build: () => findingsPanel(report, locate),
      },
      {
        id: "checks",
        label: "Checks",
        badge: failing ? tag("bad", `${failing} failed`) : badge(report?.checks.length),
        build: () => checksPanel(report),
      },
      {
        id: "behind",
        label: "Left behind",
        badge: badge(status.leftBehind.length),
        build: () => behindPanel(status),
      },
      {
        id: "submissions",
        label: "Submissions",
        badge: badge(snapshot.submissionCount),
        build: () => submissionsPanel(snapshot),
      },
      { id: "journal", label: "Journal", build: () => journalPanel(name) },
    ];
  }

  /** Shows that tab, and gives it if anything is pending. */
  changes() {
    this.tabs.show("changes");
    return this.#changes;
  }

  /** None if that would be all. */
  #part() {
    const { entries } = this.snapshot;
    const part = this.chosen.size < entries.length ? entries : [];
    return part.filter(({ path }) => this.chosen.has(path)).map(({ change }) => change);
  }

  updateButtons() {
    const { status } = this.snapshot;
    const { approve, reject, undo } = this.#buttons;
    const part = this.#part();
    const inConflict = (part.length ? part : status.changes).some(({ conflict }) => conflict);
    const scope = part.length ? `${number(part.length)} chosen` : "all";
    const barred = !this.#host.mayDecide() && "This needs a reviewer's token";
    const outdated = this.#outdated && "The change is no longer the one that is shown";
    /** @type {[HTMLButtonElement, unknown, string | false][]} */
    const states = [
      [
        approve,
        status.changes.length,
        barred || outdated || (inConflict && "A conflict cannot be approved"),
      ],
      [reject, status.changes.length, barred || outdated],
      [undo, status.undoable, barred],
    ];
    for (const [element, applies, why] of states) {
      set(element, { hidden: !applies, disabled: Boolean(why), title: why || null });
    }
    fill(approve, `Approve ${scope}`);
    fill(reject, `Reject ${scope}`);
  }

  /** @param {boolean} outdated Whether another candidate is pending by now. */
  setOutdated(outdated) {
    if (outdated === this.#outdated) return;
    this.#outdated = outdated;
    this.updateButtons();
  }

  /** @param {"approve" | "reject" | "undo"} decision */
  decide(decision) {
    const { hidden, disabled } = this.#buttons[decision];
    if (hidden || disabled) return;
    /** @type {Matter} */
    const matter = { snapshot: this.snapshot, chosen: this.#part(), done: this.#host.done };
    decisions[decision](matter);
  }

  focusFilter() {
    const filter = this.tabs.element.querySelector("[role=tabpanel]:not([hidden]) [type=search]");
    if (filter instanceof HTMLElement) filter.focus();
    else this.changes()?.focusFilter();
  }
}
