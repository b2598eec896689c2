// What the selected samples weigh, by stack, by thread and by state.
import { RUNNING, STATES } from "./profile.js";

/**
 * @typedef {import("./profile.js").Profile} Profile
 *
 * @typedef {object} Selection
 * @property {number[] | null} range from and to, in nanoseconds; null for the whole recording
 * @property {Set<number>} threads empty for all
 * @property {number[]} states
 */

export const ALWAYS = [-Infinity, Infinity];
const NOISE_DEVIATIONS = 3;

/** A weight. In a comparison, also what it was before, and the variance of the difference. */
export class Cost {
  constructor() {
    this.now = 0;
    this.before = 0;
    this.variance = 0;
  }

  /** @param {Costs} costs @param {number} i */
  add(costs, i) {
    this.now += costs.now[i];
    if (costs.compares) {
      this.before += costs.before[i];
      this.variance += costs.variance[i];
    }
    return this;
  }

  get change() {
    return this.now - this.before;
  }

  get isNoise() {
    return Math.abs(this.change) <= NOISE_DEVIATIONS * Math.sqrt(this.variance);
  }
}

/** A Cost for each of millions of things, without an object for each. */
export class Costs {
  /** @param {number} count @param {boolean} compares */
  constructor(count, compares) {
    this.compares = compares;
    this.now = new Float64Array(count);
    this.before = new Float64Array(compares ? count : 0);
    this.variance = new Float64Array(compares ? count : 0);
  }

  /** @param {number} to @param {Costs} costs @param {number} from */
  add(to, costs, from) {
    this.now[to] += costs.now[from];
    if (this.compares) {
      this.before[to] += costs.before[from];
      this.variance[to] += costs.variance[from];
    }
  }

  /** @param {number} i */
  has(i) {
    return this.now[i] > 0 || (this.compares && this.before[i] > 0);
  }

  /** @param {number} i */
  at(i) {
    return new Cost().add(this, i);
  }
}

/** @param {number} count @param {Iterable<number>} members */
export function maskOf(count, members) {
  const mask = new Uint8Array(count);
  for (const member of members) mask[member] = 1;
  return mask.includes(1) ? mask : mask.fill(1);
}

export class Tally {
  /** @param {Profile} profile @param {Selection} selection */
  constructor(profile, selection) {
    const { stacks, baseline } = profile;
    /** By stack: the samples that end there, and those that pass through. */
    this.self = new Costs(stacks.count, baseline !== null);
    this.total = new Costs(stacks.count, baseline !== null);
    /** Each ignores its own part of the selection, to show what another choice would hold. */
    this.byThread = new Float64Array(profile.threads.length);
    this.byState = new Float64Array(STATES.length);

    this.weigh(profile, selection);
    if (baseline) this.compare(profile.samples, baseline, selection);
    for (let stack = stacks.count - 1; stack >= 0; stack--) {
      this.total.add(stack, this.self, stack);
      if (stack) this.total.add(stacks.parent[stack], this.total, stack);
    }
    this.whole = this.total.at(0);
  }

  /** @param {Profile} profile @param {Selection} selection */
  weigh({ samples, threads }, selection) {
    const hasThread = maskOf(threads.length, selection.threads);
    const hasState = maskOf(STATES.length, selection.states);
    const range = selection.range || ALWAYS;
    for (let i = 0; i < samples.count; i++) {
      const weight = samples.within(i, range), thread = samples.thread[i], state = samples.state[i];
      if (hasState[state]) this.byThread[thread] += weight;
      if (hasThread[thread]) this.byState[state] += weight;
      if (hasState[state] && hasThread[thread]) this.self.now[samples.stack[i]] += weight;
    }
  }

  /**
   * The variance is that of analysis/comparison.c, so that `sonde diff` and its page agree.
   * @param {Profile["samples"]} now @param {Profile["samples"]} before @param {Selection} selection
   */
  compare(now, before, selection) {
    const hasState = maskOf(STATES.length, selection.states);
    for (const samples of [now, before]) {
      const { count, stack, state, weight, interval } = samples;
      for (let i = 0; i < count; i++) {
        if (!hasState[state[i]]) continue;
        if (samples === before) this.self.before[stack[i]] += weight[i];
        const odds = state[i] === RUNNING ? weight[i] : interval;
        this.self.variance[stack[i]] += weight[i] * Math.max(odds - 1, 0);
      }
    }
  }
}
