// The table of waits, and beside it where one waited and who ended it.
import { byId, element, nameTag } from "./dom.js";
import { formatPlural, formatReason, formatShare, formatTime } from "./format.js";
import { RUNNING } from "./profile.js";
import { Table, meter } from "./table.js";
import { heaviestFirst, waitsIn } from "./waits.js";

/**
 * @typedef {import("./waits.js").Wait} Wait
 * @typedef {import("./waits.js").Trace} Trace
 */

const MOST_TRACES = 8;

/** @param {string} title @param {string} className @param {(wait: Wait) => string} text */
function textColumn(title, className, text) {
  return { title, className, cell: text, rank: text };
}

/** @param {Wait} wait */
function wakerNames({ wakers }) {
  return [...new Set(heaviestFirst(wakers).map(({ thread }) => thread))].join(", ");
}

/** @param {import("./store.js").State} state @returns {import("./table.js").Column<Wait>[]} */
function waitColumns(state) {
  return [
    {
      title: "Time",
      className: "amount",
      cell: ({ weight, reason }) => {
        const { now } = state.tally.whole;
        return meter(formatTime(weight), formatShare(weight, now), weight / now, reason.kind);
      },
      rank: ({ weight }) => weight,
    },
    textColumn("Thread", "minor", ({ thread }) => thread),
    {
      title: "Reason",
      className: "text",
      cell: ({ reason }) => nameTag({ ...reason, name: formatReason(reason) }),
      rank: ({ reason }) => reason.name,
    },
    textColumn("In", "text", ({ site }) => site ? site.name : ""),
    textColumn("Woken by", "minor", wakerNames),
  ];
}

/**
 * @param {import("./profile.js").Profile} profile
 * @param {string} heading @param {Map<string, Trace>} traces
 */
function traceList({ stacks, functions }, heading, traces) {
  const all = heaviestFirst(traces), rest = all.length - MOST_TRACES;
  const items = all.slice(0, MOST_TRACES).map(({ thread, stack, weight }, i) => {
    const frames = stacks.unwind(stack).map(id => element("li", "", nameTag(functions[id])));
    const summary = element("summary", "", `${thread}, ${formatTime(weight)}`);
    const item = element("details", "", summary, element("ol", "", ...frames));
    item.toggleAttribute("open", i === 0);
    return item;
  });
  const more = rest > 0 ? element("p", "", `and ${formatPlural(rest, "more stack")}`) : "";
  return all.length ? element("section", "", element("h3", "", heading), ...items, more) : "";
}

/** @param {import("./store.js").Store} store */
export function showWaits(store) {
  const { profile, state } = store;
  let chosen = "";

  /** @param {Wait | undefined} wait */
  const detail = wait => byId("wait").replaceChildren(
    wait ? traceList(profile, "Waited", wait.stacks) : "",
    wait ? traceList(profile, "Woken by", wait.wakers) : "",
  );
  /** @param {Wait} wait */
  const follow = wait => {
    chosen = wait.key;
    detail(wait);
  };
  /** @param {Wait} wait */
  const open = ({ site, reason }) => {
    store.set({ focus: (site || reason).id, chosen: (site || reason).id });
    byId("flame").scrollIntoView({ block: "nearest" });
  };

  const table = new Table(byId("waits"), waitColumns(state), { follow, open });
  store.watch(["tally"], () => {
    byId("waits-card").hidden = state.selection.states.every(each => each === RUNNING);
    table.show(waitsIn(profile, state.selection));
    if (table.rows.length) table.mark(Math.max(table.rows.findIndex(row => row.key === chosen), 0));
    detail(table.rows[table.cursor]);
  });
}
