// What each thread did when: its samples, and their weights in columns of equal time.
import { RUNNING, STATES } from "./profile.js";

/** @typedef {import("./profile.js").Samples} Samples */

export class Lane {
  /** @param {Samples} samples @param {number} thread or -1, for all of them */
  constructor(samples, thread) {
    this.samples = samples;
    this.thread = thread;
    /** In time order. */
    this.members = new Int32Array(0);
    this.count = 0;
    this.running = 0;
    this.binned = { key: "", bins: new Float64Array(0) };
    this.sifted = { key: "", waits: new Int32Array(0) };
  }

  /**
   * For each column, the weight of each state.
   * @param {number[]} range @param {number} columns
   */
  bins([from, to], columns) {
    const key = `${from} ${to} ${columns}`;
    if (key === this.binned.key) return this.binned.bins;

    const { time, weight, state, isTime } = this.samples;
    const bins = new Float64Array(columns * STATES.length), step = (to - from) / columns;
    for (let at = 0; at < this.count; at++) {
      const i = this.members[at], end = (time[i] - from) / step;
      if (!isTime) {
        if (end < 0 || time[i] > to) continue;
        bins[Math.min(Math.floor(end), columns - 1) * STATES.length] += weight[i];
        continue;
      }
      const start = Math.max(end - weight[i] / step, 0);
      for (let column = Math.floor(start); column < Math.min(end, columns); column++) {
        const part = Math.min(end, column + 1) - Math.max(start, column);
        bins[column * STATES.length + state[i]] += part * step;
      }
    }
    this.binned = { key, bins };
    return bins;
  }

  /**
   * The waits that take at least `least` of a range.
   * @param {number[]} range @param {number} least
   */
  longWaits(range, least) {
    const key = `${range} ${least}`, { samples } = this;
    if (key !== this.sifted.key) {
      const waits = this.members.filter((i, at) =>
        samples.state[i] !== RUNNING && samples.within(i, range) >= least && this.isUnbroken(at));
      this.sifted = { key, waits };
    }
    return this.sifted.waits;
  }

  /**
   * A sum of many short waits is not: other samples fill much of the time that it claims.
   * @param {number} at
   */
  isUnbroken(at) {
    const { samples, members } = this, { time, weight } = samples, i = members[at];
    const span = [time[i] - weight[i], time[i]];
    let room = weight[i] / 10;
    for (let other = at - 1; other >= 0 && room > 0 && time[members[other]] > span[0]; other--) {
      room -= samples.within(members[other], span);
    }
    return room > 0;
  }

  /**
   * The sample that covers a moment, or starts within `slack` of it; or -1.
   * @param {number} moment @param {number} slack
   */
  sampleAt(moment, slack) {
    const { time, weight, isTime } = this.samples;
    let low = 0;
    for (let high = this.count; low < high;) {
      const middle = (low + high) >>> 1;
      if (time[this.members[middle]] < moment) low = middle + 1;
      else high = middle;
    }
    const i = low < this.count ? this.members[low] : -1;
    return i >= 0 && time[i] - (isTime ? weight[i] : 0) <= moment + slack ? i : -1;
  }
}

/**
 * The busiest thread comes first, after a lane for them all if there are several.
 * @param {import("./profile.js").Profile} profile
 */
export function lanesOf({ samples, threads }) {
  const all = new Lane(samples, -1), byThread = threads.map((_, i) => new Lane(samples, i));
  const sizes = new Int32Array(threads.length);
  for (let i = 0; i < samples.count; i++) sizes[samples.thread[i]]++;
  all.members = new Int32Array(samples.count);
  byThread.forEach((lane, i) => (lane.members = new Int32Array(sizes[i])));
  for (let i = 0; i < samples.count; i++) {
    const lane = byThread[samples.thread[i]];
    lane.members[lane.count++] = all.members[all.count++] = i;
    if (samples.state[i] === RUNNING) lane.running += samples.weight[i];
  }

  const lanes = byThread.filter(lane => lane.count).sort((a, b) => b.running - a.running);
  return lanes.length > 1 ? [all, ...lanes] : lanes;
}
