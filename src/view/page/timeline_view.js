// The thread timeline, where the range and the threads that the rest of the page counts are chosen.
import { byId, clamp, hideTip, setPressed, showTip, swatch } from "./dom.js";
import { formatMoment, formatPlural, formatTime } from "./format.js";
import { bindKeys } from "./keys.js";
import { lanesOf } from "./lanes.js";
import { Sheet } from "./sheet.js";
import { AXIS_HEIGHT, LANE_HEIGHT, paintTimeline } from "./timeline_paint.js";
import { siteOf } from "./waits.js";

const MOST_LANES = 6.5;
/** Samples and stacks. With more, the page follows a drag only when it ends. */
const MOST_FOLLOWED = 200000;
const KEY_STEPS = 20;

export class TimelineView {
  /** @param {import("./store.js").Store} store */
  constructor(store) {
    this.store = store;
    this.lanes = lanesOf(store.profile);
    this.whole = [0, Math.max(store.profile.duration, 1)];
    this.shown = this.whole;
    this.cursor = 0;
    /**
     * Where the button went down.
     * @type {number | null}
     */
    this.anchor = null;
    /** @type {number[] | null} */
    this.dragged = null;
    this.sheet = new Sheet(byId("timeline"), () => paintTimeline(this));
    this.sheet.setExtent(AXIS_HEIGHT + this.lanes.length * LANE_HEIGHT);
    this.sheet.box.style.maxHeight = `${AXIS_HEIGHT + MOST_LANES * LANE_HEIGHT}px`;
    if (store.profile.losses.length) byId("losses").append(swatch("lost"), "Lost samples");
    this.listen();
    store.watch(["selection", "isDark"], () => this.update());
  }

  listen() {
    const { box } = this.sheet;
    box.addEventListener("pointerdown", event => this.press(event));
    box.addEventListener("pointermove", event => this.move(event));
    box.addEventListener("pointerup", () => this.release());
    box.addEventListener("pointercancel", () => (this.anchor = this.dragged = null));
    byId("magnify").addEventListener("click", () => this.magnify());
    byId("unselect").addEventListener("click", () => this.clear());
    bindKeys(box, "Threads", [
      ["↑ ↓", "Go to another thread", down => this.moveCursor(down ? 1 : -1)],
      ["Enter", "Select only this thread", () => this.choose(this.cursor, false)],
      ["Space", "Add or remove this thread", () => this.choose(this.cursor, true)],
      ["← →", "Select a range, or move it", right => this.nudge(right ? 1 : -1, true)],
      ["Shift+← Shift+→", "Move the range's end", right => this.nudge(right ? 1 : -1, false)],
      ["z", "Zoom to the range, or back", () => this.magnify()],
      ["Esc", "Select everything", () => this.clear()],
    ]);
  }

  get plotLeft() {
    return Math.round(clamp(this.sheet.width * 0.2, 140, 220));
  }

  get plotWidth() {
    return Math.max(this.sheet.width - this.plotLeft, 1);
  }

  /** @param {number} moment */
  xOf(moment) {
    const [from, to] = this.shown;
    return this.plotLeft + (moment - from) / (to - from) * this.plotWidth;
  }

  /** @param {number} x */
  momentAt(x) {
    const [from, to] = this.shown;
    return Math.round(from + clamp((x - this.plotLeft) / this.plotWidth, 0, 1) * (to - from));
  }

  /** @param {number} y */
  rowAt(y) {
    const isOnAxis = y - this.sheet.box.scrollTop < AXIS_HEIGHT;
    return isOnAxis ? -1 : Math.floor((y - AXIS_HEIGHT) / LANE_HEIGHT);
  }

  /** @param {number} thread */
  threadName(thread) {
    const { name, tid } = this.store.profile.threads[thread];
    return `${name} ${tid}`;
  }

  update() {
    const { range, threads } = this.store.state.selection, parts = [];
    if (range) {
      const length = range[1] - range[0];
      const ends = range.map(moment => formatMoment(moment, length / 50, range[1]));
      parts.push(`${ends.join(" to ")} (${formatTime(length)})`);
    }
    if (threads.size > 3) parts.push(formatPlural(threads.size, "thread"));
    else if (threads.size) parts.push([...threads].map(each => this.threadName(each)).join(", "));
    byId("selection").textContent = parts.join(" · ") || "Drag to select a time, or click a name";
    byId("unselect").hidden = !parts.length && this.shown === this.whole;
    byId("magnify").hidden = !range && this.shown === this.whole;
    setPressed(byId("magnify"), this.shown !== this.whole);
    paintTimeline(this);
  }

  /** Says whether there was anything to clear. */
  clear() {
    if (byId("unselect").hidden) return false;
    this.shown = this.whole;
    this.store.select({ range: null, threads: new Set() });
    return true;
  }

  magnify() {
    const { range } = this.store.state.selection;
    this.shown = range && range !== this.shown ? range : this.whole;
    this.update();
  }

  /** @param {number} step */
  moveCursor(step) {
    this.cursor = clamp(this.cursor + step, 0, this.lanes.length - 1);
    this.sheet.reveal(this.cursor * LANE_HEIGHT, AXIS_HEIGHT + (this.cursor + 1) * LANE_HEIGHT);
    paintTimeline(this);
  }

  /** @param {number} row @param {boolean} adds */
  choose(row, adds) {
    if (!this.lanes[row]) return;
    const { thread } = this.lanes[row], old = this.store.state.selection.threads;
    const threads = new Set(thread >= 0 && (adds || old.size === 1 && old.has(thread)) ? old : []);
    if (thread >= 0 && !threads.delete(thread)) threads.add(thread);
    this.cursor = row;
    this.store.select({ threads });
  }

  /** @param {number} direction @param {boolean} movesStart */
  nudge(direction, movesStart) {
    const [first, last] = this.shown, step = Math.ceil((last - first) / KEY_STEPS);
    const old = this.store.state.selection.range;
    let [from, to] = old || (direction > 0 ? [first, first + step] : [last - step, last]);
    if (old && movesStart) {
      const shift = clamp(direction * step, first - from, last - to);
      [from, to] = [from + shift, to + shift];
    } else if (old) {
      to = Math.min(Math.max(to + direction * step, from + Math.ceil((to - from) / 2)), last);
    }
    this.store.select({ range: [from, to] });
  }

  /** @param {PointerEvent} event */
  press(event) {
    const { x, y } = this.sheet.pointOf(event);
    if (event.button || x >= this.sheet.width) return;
    if (x < this.plotLeft) {
      this.choose(this.rowAt(y), event.ctrlKey || event.metaKey || event.shiftKey);
      return;
    }
    this.anchor = x;
    this.sheet.box.setPointerCapture(event.pointerId);
  }

  /** @param {PointerEvent} event */
  move(event) {
    const { x, y } = this.sheet.pointOf(event), { samples, stacks } = this.store.profile;
    if (this.anchor === null) {
      this.sheet.box.style.cursor = x < this.plotLeft ? "pointer" : "crosshair";
      showTip(event, [...this.describe(x, y), ...this.describeLosses(x)]);
      return;
    }
    const range = [Math.min(x, this.anchor), Math.max(x, this.anchor)].map(at => this.momentAt(at));
    if (Math.abs(x - this.anchor) < 3 || range[0] === range[1]) return;
    hideTip();
    this.dragged = range;
    if (samples.count + stacks.count <= MOST_FOLLOWED) this.store.select({ range });
    else paintTimeline(this);
  }

  release() {
    if (this.anchor === null) return;
    const range = this.dragged;
    this.anchor = this.dragged = null;
    if (range !== this.store.state.selection.range) this.store.select({ range });
  }

  /** @param {number} x */
  describeLosses(x) {
    const near = this.store.profile.losses.filter(loss => Math.abs(this.xOf(loss.moment) - x) < 6);
    const lost = near.reduce((sum, { count }) => sum + count, 0);
    return lost && x >= this.plotLeft ? [`${formatPlural(lost, "sample")} reported lost`] : [];
  }

  /** @param {number} x @param {number} y */
  describe(x, y) {
    const { profile } = this.store, lane = this.lanes[this.rowAt(y)];
    if (!lane || lane.thread < 0) return [];
    const heading = this.threadName(lane.thread);
    if (x < this.plotLeft) {
      return [heading, `Process ${profile.threads[lane.thread].pid}`, "Ctrl-click to add it"];
    }

    const { samples, stacks, functions, wakers } = profile;
    const moment = this.momentAt(x), pixel = (this.shown[1] - this.shown[0]) / this.plotWidth;
    const i = lane.sampleAt(moment, 2 * pixel), at = formatMoment(moment, pixel, this.shown[1]);
    if (i < 0 || !samples.stack[i]) return [`${heading}, at ${at}`];
    const leaf = functions[stacks.func[samples.stack[i]]], site = siteOf(profile, samples.stack[i]);
    const waker = samples.waker[i] - 1;
    return [
      `${heading}, at ${at}`,
      site && site !== leaf ? `${leaf.name}, in ${site.name}` : leaf.name,
      waker < 0 ? "" : `Woken by ${this.threadName(wakers.thread[waker])}`,
    ];
  }
}
