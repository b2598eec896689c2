// Draws the threads' lanes, their axis, the selected range and the losses.
import { formatMoment, formatReason, formatWeight } from "./format.js";
import { STATES } from "./profile.js";

/**
 * @typedef {import("./timeline_view.js").TimelineView} TimelineView
 * @typedef {import("./lanes.js").Lane} Lane
 */

export const AXIS_HEIGHT = 20;
export const LANE_HEIGHT = 24;
const COLUMN_WIDTH = 2;
const NARROWEST_WAIT = 8;

/** @param {TimelineView} view @param {number} top */
function paintAxis(view, top) {
  const { sheet, shown: [from, to] } = view;
  const least = Math.max((to - from) * 90 / view.plotWidth, 1);
  const power = 10 ** Math.floor(Math.log10(least));
  const step = power * ([1, 2, 5].find(factor => factor * power >= least) || 10);
  sheet.fill("card", [0, top, sheet.width, AXIS_HEIGHT]);
  for (let moment = Math.ceil(from / step) * step; moment <= to; moment += step) {
    const x = Math.round(view.xOf(moment)), label = formatMoment(moment, step, to);
    sheet.fill("rule", [x, top + 2, 1, AXIS_HEIGHT - 2]);
    if (x + 5 + sheet.measure(label) < sheet.width) sheet.write("faint", label, x + 5, top + 9);
  }
}

/** @param {TimelineView} view @param {Lane} lane @param {number} y */
function paintLabel({ sheet, store: { profile, state }, plotLeft }, lane, y) {
  const { byThread } = state.tally, thread = profile.threads[lane.thread];
  const weight = thread ? byThread[lane.thread] : byThread.reduce((sum, each) => sum + each, 0);
  const amount = formatWeight(profile, weight), middle = y + LANE_HEIGHT / 2;
  const end = plotLeft - 10 - sheet.measure(amount);
  const name = sheet.fit(thread ? thread.name : "All threads", end - 12);
  const id = thread ? String(thread.tid) : "", idLeft = 12 + sheet.measure(name);
  sheet.write("text", name, 6, middle);
  if (idLeft + sheet.measure(id) < end - 6) sheet.write("faint", id, idLeft, middle);
  sheet.write("faint", amount, end, middle);
}

/**
 * A thread's lane is full when it spent all of a column's time in the chosen states. Counts, and
 * the sum of all threads, have no such limit: they are drawn against the greatest column of all.
 * @param {TimelineView} view @param {Lane} lane @param {number} y
 */
function paintActivity({ sheet, store, lanes, shown, plotLeft, plotWidth }, lane, y) {
  const { states } = store.state.selection, height = LANE_HEIGHT - 4;
  const columns = Math.max(Math.floor(plotWidth / COLUMN_WIDTH), 1), width = plotWidth / columns;
  /** @param {Float64Array} of @param {number} column */
  const sumAt = (of, column) => states.reduce((sum, s) => sum + of[column * STATES.length + s], 0);

  let full = store.profile.isTime ? (shown[1] - shown[0]) / columns : 0;
  for (let column = 0; (lane.thread < 0 || !store.profile.isTime) && column < columns; column++) {
    full = Math.max(full, sumAt(lanes[0].bins(shown, columns), column));
  }

  const bins = lane.bins(shown, columns);
  sheet.fill("well", [plotLeft, y + 2, plotWidth, height]);
  for (let column = 0; column < columns; column++) {
    const left = Math.round(plotLeft + column * width);
    const right = Math.round(plotLeft + (column + 1) * width);
    const scale = height / Math.max(full, sumAt(bins, column));
    let room = height;
    for (const state of states) {
      const weight = bins[column * STATES.length + state];
      if (!weight) continue;
      const size = Math.min(Math.max(Math.round(weight * scale), 1), room);
      room -= size;
      sheet.fill(STATES[state], [left, y + 2 + room, right - left, size]);
    }
  }
}

/**
 * Parts the long waits from each other, and writes their reasons on them.
 * @param {TimelineView} view @param {Lane} lane @param {number} y
 */
function paintWaits(view, lane, y) {
  const { sheet, shown, plotLeft, plotWidth, store: { profile, state } } = view;
  const { samples, stacks, functions } = profile;
  for (const i of lane.longWaits(shown, NARROWEST_WAIT * (shown[1] - shown[0]) / plotWidth)) {
    if (!samples.stack[i] || !state.selection.states.includes(samples.state[i])) continue;
    const left = Math.max(Math.round(view.xOf(samples.time[i] - samples.weight[i])), plotLeft);
    const right = Math.min(Math.round(view.xOf(samples.time[i])), sheet.width);
    const reason = formatReason(functions[stacks.func[samples.stack[i]]]);
    for (const x of [left - 1, right - 1]) sheet.fill("card", [x, y, 1, LANE_HEIGHT]);
    if (right - left < 40) continue;
    sheet.write("ink", sheet.fit(reason, right - left - 10), left + 5, y + LANE_HEIGHT / 2);
  }
}

/** @param {TimelineView} view @param {number} top @param {number} height */
function paintLosses(view, top, height) {
  const { sheet, shown: [from, to] } = view;
  for (const { moment } of view.store.profile.losses) {
    if (moment < from || moment > to) continue;
    const x = Math.min(Math.round(view.xOf(moment)), sheet.width - 3);
    sheet.fill("lost", [x, top, 1, height]);
    sheet.fill("lost", [x - 2, top - 4, 5, 5]);
  }
}

/** @param {TimelineView} view @param {number[]} range @param {number} top @param {number} height */
function paintRange(view, range, top, height) {
  const { sheet, plotLeft } = view;
  const [left, right] = range.map(moment => Math.max(Math.round(view.xOf(moment)), plotLeft));
  sheet.fill("veil", [plotLeft, top, left - plotLeft, height]);
  sheet.fill("veil", [right, top, sheet.width - right, height]);
  sheet.outline("accent", [left, top, Math.max(right - left, 2), height]);
}

/** @param {TimelineView} view */
export function paintTimeline(view) {
  const { sheet, lanes, plotLeft, plotWidth } = view, { top, bottom } = sheet.begin();
  const { threads, range: selected } = view.store.state.selection, range = view.dragged || selected;
  for (let row = Math.floor(top / LANE_HEIGHT); row < lanes.length; row++) {
    const lane = lanes[row], y = AXIS_HEIGHT + row * LANE_HEIGHT;
    if (y >= bottom) break;
    const label = [0, y + 1, plotLeft - 4, LANE_HEIGHT - 2], isChosen = threads.has(lane.thread);
    if (isChosen) sheet.fill("chosen", label);
    paintLabel(view, lane, y);
    paintActivity(view, lane, y);
    if (view.store.profile.isWall && lane.thread >= 0) paintWaits(view, lane, y);
    if (threads.size && !isChosen) sheet.fill("veil", [plotLeft, y, plotWidth, LANE_HEIGHT]);
    if (row === view.cursor && sheet.showsCursor) sheet.outline("accent", label);
  }
  paintAxis(view, top);
  if (range) paintRange(view, range, top + AXIS_HEIGHT, bottom - top - AXIS_HEIGHT);
  paintLosses(view, top + AXIS_HEIGHT, bottom - top - AXIS_HEIGHT);
}
