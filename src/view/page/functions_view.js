// The table of functions, and beside it the callers and callees of one.
import { byId, nameTag, setPressed } from "./dom.js";
import { formatChange, formatGrowth, formatOrigin, formatPlural, formatShare, formatWeight }
  from "./format.js";
import { costsByFunction, neighboursOf } from "./functions.js";
import { Table, meter } from "./table.js";

/**
 * @typedef {import("./store.js").Store} Store
 * @typedef {import("./costs.js").Cost} Cost
 * @typedef {import("./functions.js").Neighbour} Neighbour
 * @typedef {import("./functions.js").FunctionCost} FunctionCost
 */
/** @template Row @typedef {import("./table.js").Column<Row>} Column */

/**
 * A cost, or in a comparison its change, with the real changes ranked above noise.
 * @template Row
 * @param {Store} store @param {string} title @param {(row: Row) => Cost} costOf
 * @returns {Column<Row>}
 */
function costColumn({ profile, state }, title, costOf) {
  /** @param {Row} row */
  const cell = row => {
    const cost = costOf(row), { now, before } = state.tally.whole;
    if (!profile.baseline) {
      return meter(formatWeight(profile, cost.now), formatShare(cost.now, now), cost.now / now, "");
    }
    const tone = cost.isNoise ? "noise" : cost.change > 0 ? "grew" : "shrank";
    const share = Math.abs(cost.change) / Math.max(now, before);
    return meter(formatChange(profile, cost), formatGrowth(cost), share, tone);
  };
  /** @param {Row} row */
  const rank = row => {
    const cost = costOf(row), size = Math.abs(cost.change);
    return profile.baseline && cost.isNoise ? -1 / (1 + size) : size;
  };
  return { title: profile.baseline ? `${title} change` : title, className: "amount", cell, rank };
}

/** @param {string} title @returns {Column<Neighbour>} */
function nameColumn(title) {
  return { title, className: "wide", cell: row => nameTag(row.func), rank: row => row.func.name };
}

/** @param {Store} store @returns {Column<FunctionCost>[]} */
function functionColumns(store) {
  /** @param {string} title @param {"before" | "now"} side @returns {Column<FunctionCost>} */
  const sideColumn = (title, side) => ({
    title,
    className: "figure",
    cell: ({ cost }) => formatWeight(store.profile, cost[side]),
    rank: ({ cost }) => cost[side],
  });
  /** @param {FunctionCost} row */
  const moduleOf = ({ func }) => func.module;
  return [
    costColumn(store, "Self", (/** @type {FunctionCost} */ row) => row.self),
    costColumn(store, "Total", (/** @type {FunctionCost} */ row) => row.cost),
    ...store.profile.baseline ? [sideColumn("Before", "before"), sideColumn("After", "now")] : [],
    nameColumn("Function"),
    { title: "Binary", className: "minor", cell: moduleOf, rank: moduleOf },
  ];
}

export class FunctionsView {
  /** @param {Store} store */
  constructor(store) {
    this.store = store;
    /** @type {FunctionCost[]} */
    this.all = [];
    /** The chosen function, or failing that the table's first. */
    this.shown = -1;

    /** @param {Neighbour} row */
    const choose = ({ func }) => store.set({ chosen: func.id });
    const actions = { follow: choose, open: () => this.toggleFocus() };
    this.table = new Table(byId("functions"), functionColumns(store), actions);
    const time = costColumn(store, "Total", (/** @type {Neighbour} */ row) => row.cost);
    this.callers = new Table(byId("callers"), [time, nameColumn("Called by")], { open: choose });
    this.callees = new Table(byId("callees"), [time, nameColumn("Calls")], { open: choose });
    byId("focus").addEventListener("click", () => this.toggleFocus());

    store.watch(["tally"], () => (this.all = costsByFunction(store.profile, store.state.tally)));
    store.watch(["tally", "matches"], () => this.list());
    store.watch(["tally", "matches", "chosen"], () => this.detail());
    store.watch(["tally", "matches", "chosen", "focus"], () =>
      setPressed(byId("focus"), this.shown === store.state.focus));
  }

  list() {
    const { matches } = this.store.state, all = formatPlural(this.all.length, "function");
    const rows = matches ? this.all.filter(({ func }) => matches[func.id]) : this.all;
    this.table.show(rows);
    byId("listed").textContent = matches ? `${rows.length} of ${all}` : all;
  }

  detail() {
    const { profile, state: { chosen, tally } } = this.store, { rows } = this.table;
    const row = this.all.find(({ func }) => func.id === chosen) || rows[0];
    this.shown = row ? row.func.id : -1;
    this.table.mark(rows.indexOf(row));
    byId("function").hidden = !row;
    if (!row) return;

    const { callers, callees } = neighboursOf(profile, tally, this.shown);
    byId("function-name").replaceChildren(nameTag(row.func));
    byId("function-facts").textContent = formatOrigin(row.func);
    this.callers.show(callers);
    this.callees.show(callees);
  }

  toggleFocus() {
    this.store.set({ focus: this.shown === this.store.state.focus ? -1 : this.shown });
    byId("flame").scrollIntoView({ block: "nearest" });
  }
}
