// Reads the data, sets up the views, and binds the keys that work anywhere.
import { CodeView } from "./code_view.js";
import { byId, visit } from "./dom.js";
import { FlameView } from "./flame_view.js";
import { FunctionsView } from "./functions_view.js";
import { SearchBox, showHeader, showMeasures } from "./header_view.js";
import { bindKeys } from "./keys.js";
import { Profile } from "./profile.js";
import { Store } from "./store.js";
import { followTheme } from "./theme.js";
import { TimelineView } from "./timeline_view.js";
import { showWaits } from "./waits_view.js";

const PARTS = ["timeline", "flame", "functions", "waits", "instructions"];

function main() {
  /** @type {import("./data.js").Data} */
  const data = JSON.parse(byId("data").textContent || "");
  const store = new Store(new Profile(data)), { profile, state } = store;
  byId("data").remove();

  // Two recordings share no clock and no threads, so a selection could filter only one side.
  const hasTimeline = !profile.baseline, hasWaits = profile.isWall && hasTimeline;
  byId("timeline-card").hidden = !hasTimeline;
  byId("waits-card").hidden = !hasWaits;

  const help = /** @type {HTMLDialogElement} */ (byId("help"));
  const toggleTheme = () => store.set({ isDark: !state.isDark });
  byId("theme").addEventListener("click", toggleTheme);
  byId("ask").addEventListener("click", () => help.showModal());
  byId("dismiss").addEventListener("click", () => help.close());
  help.addEventListener("click", ({ target }) => target === help && help.close());
  bindKeys(document.documentElement, "Anywhere", [
    ["1 2 3 4 5", "Go to threads, graph, functions, waits, code", at => visit(PARTS[at])],
    ["/", "Search for a text or a /pattern/", () => search.input.select()],
    ["i", "Invert the graph", () => flame.invert()],
    ["f", "Graph the chosen function, or go back", () => functions.toggleFocus()],
    ["w", "Count wall time, CPU time or waits", () => nextMeasure()],
    ["b", "Change a comparison's widths", () => !hasTimeline && flame.setSide(flame.side + 1)],
    ["Esc", "Undo the search, zoom or selection", () => undo()],
    ["t", "Change the theme", toggleTheme],
    ["?", "Show these keys", () => help.showModal()],
  ]);

  followTheme(store);
  showHeader(store, data);
  const nextMeasure = showMeasures(store), search = new SearchBox(store);
  const timeline = hasTimeline ? new TimelineView(store) : null;
  const flame = new FlameView(store), functions = new FunctionsView(store);
  if (hasWaits) showWaits(store);
  if (data.code && data.code.listings.length) {
    byId("code-card").hidden = false;
    new CodeView(store, data.code);
  }

  function undo() {
    if (search.input.value) search.search("");
    else if (!flame.reset() && timeline) timeline.clear();
  }
}

main();
