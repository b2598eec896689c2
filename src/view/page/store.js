// All that the user has chosen. Views change it and follow it, and know nothing of each other.
import { Tally } from "./costs.js";
import { EVERY_STATE } from "./profile.js";

/** @typedef {import("./costs.js").Selection} Selection */

export class State {
  /** @param {import("./profile.js").Profile} profile */
  constructor(profile) {
    /** @type {Selection} */
    this.selection = { range: null, threads: new Set(), states: EVERY_STATE };
    this.tally = new Tally(profile, this.selection);
    /**
     * By function, while there is a search.
     * @type {Uint8Array | null}
     */
    this.matches = null;
    /** The function whose callers and callees are shown, or -1. */
    this.chosen = -1;
    /** The function at the flame graph's root, or -1. */
    this.focus = -1;
    this.isInverted = false;
    this.isDark = false;
  }
}

export class Store {
  /** @param {import("./profile.js").Profile} profile */
  constructor(profile) {
    this.profile = profile;
    this.state = new State(profile);
    /** @type {{names: string[], listener: () => void}[]} */
    this.watchers = [];
  }

  /**
   * Calls the listener now, and whenever one of these is set.
   * @param {(keyof State)[]} names @param {() => void} listener
   */
  watch(names, listener) {
    this.watchers.push({ names, listener });
    listener();
  }

  /** @param {Partial<State>} changes */
  set(changes) {
    Object.assign(this.state, changes);
    for (const { names, listener } of this.watchers) {
      if (names.some(name => name in changes)) listener();
    }
  }

  /** @param {Partial<Selection>} changes */
  select(changes) {
    const selection = { ...this.state.selection, ...changes };
    this.set({ selection, tally: new Tally(this.profile, selection) });
  }
}
