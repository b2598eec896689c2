// What stands above the graphs: the title, the notes, the search and the choice of time.
import { button, byId, element, setPressed, swatch, visit } from "./dom.js";
import { formatCost, formatPlural, formatShare, formatTime } from "./format.js";
import { costOfMatches, functionsMatching } from "./functions.js";
import { EVERY_STATE, STATES } from "./profile.js";

/** @typedef {import("./store.js").Store} Store */

const MEASURES = [
  { name: "Wall time", states: EVERY_STATE },
  { name: "On a CPU", states: [0] },
  { name: "Waiting for a CPU", states: [1] },
  { name: "Blocked", states: [2] },
];

/** @param {Store} store */
function factsOf({ profile, state: { tally } }) {
  const { samples, baseline, threads, event } = profile;
  if (baseline) {
    const counts = [baseline, samples].map(({ count }) => formatPlural(count, "sample"));
    return [formatCost(profile, tally.whole, tally.whole), event, counts.join(" → ")];
  }
  const cut = profile.functions.map(({ kind }) => Number(kind === "cut"));
  const inCut = cut.includes(1) ? costOfMatches(profile, tally, Uint8Array.from(cut)).now : 0;
  return [
    formatTime(profile.duration),
    `${formatPlural(samples.count, "sample")} of ${event}`,
    formatPlural(new Set(threads.map(({ tid }) => tid)).size, "thread"),
    inCut ? `${formatShare(inCut, tally.whole.now)} in cut stacks` : "",
  ];
}

/** @param {Store} store @param {import("./data.js").Data} data */
export function showHeader(store, { title, notes }) {
  document.title = `${title} – sonde`;
  byId("title").textContent = byId("title").title = title;
  byId("facts").textContent = factsOf(store).filter(Boolean).join(" · ");
  // A note's hint is on an indented line.
  const each = notes.trimEnd().split(/\n(?! )/).filter(Boolean);
  byId("notes").append(...each.map(note => element("li", "", note.replace(/^sonde: /, ""))));
}

/**
 * Gives the action that turns to the next.
 * @param {Store} store
 */
export function showMeasures(store) {
  const { profile, state } = store;
  if (!profile.isWall) return () => false;

  const current = () => MEASURES.findIndex(({ states }) => states === state.selection.states);
  MEASURES.forEach(({ name, states }, i) => {
    const amount = element("b", "");
    const mark = states.length === 1 ? swatch(STATES[states[0]]) : "";
    const chooser = button(() => store.select({ states }), mark, name, amount);
    byId("measures").append(chooser);
    store.watch(["tally"], () => {
      amount.textContent = formatTime(states.reduce((sum, s) => sum + state.tally.byState[s], 0));
      setPressed(chooser, i === current());
    });
  });
  return () => store.select({ states: MEASURES[(current() + 1) % MEASURES.length].states });
}

export class SearchBox {
  /** @param {Store} store */
  constructor(store) {
    this.store = store;
    this.input = /** @type {HTMLInputElement} */ (byId("search"));
    this.input.addEventListener("input", () => this.search(this.input.value));
    this.input.addEventListener("keydown", event => {
      if (event.key === "Enter") visit("functions");
      if (event.key !== "Escape") return;
      this.search("");
      this.input.blur();
    });
    store.watch(["matches", "tally"], () => this.report());
  }

  /** @param {string} query */
  search(query) {
    if (this.input.value !== query) this.input.value = query;
    let matches = null;
    try {
      if (query) matches = functionsMatching(this.store.profile, query);
    } catch (error) {
      byId("found").textContent = "Not a valid pattern";
      return;
    }
    this.store.set({ matches });
  }

  report() {
    const { profile, state: { matches, tally } } = this.store;
    const cost = matches && costOfMatches(profile, tally, matches);
    byId("found").textContent = !cost ? ""
      : cost.now || cost.before ? `Matches: ${formatCost(profile, cost, tally.whole)}`
      : "No match";
  }
}
