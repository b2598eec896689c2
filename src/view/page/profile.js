// The recording, as tables that never change. A baseline adds its own stacks to them.
import { unpack } from "./data.js";

/**
 * @typedef {import("./data.js").Timeline} Timeline
 *
 * @typedef {object} Func
 * @property {number} id
 * @property {string} name
 * @property {string} module
 * @property {string} source a file and a line, or ""
 * @property {string} kind a frame's kind, or "library"; for a wait, one of STATES
 * @property {boolean} isInlined
 */

export const STATES = ["running", "runnable", "blocked"];
export const RUNNING = 0;
export const EVERY_STATE = [0, 1, 2];

const SHARED_OBJECT = /\.so($|\.)|^\[vdso/;
/** The standard libraries of C++ and Rust are compiled into the program. */
const STANDARD_SOURCE = /\/usr\/include\/|\/include\/c\+\+\/|^\/rustc\//;
const STANDARD_NAME = /^<?(std|core|alloc|__gnu_cxx)::|^__gthread_/;

/** Stack 0 is the empty one, and ends every list. Any other comes after its parent. */
export class Stacks {
  /** @param {number} count */
  constructor(count) {
    this.count = count;
    this.parent = new Int32Array(count);
    this.func = new Int32Array(count).fill(-1);
    this.firstChild = new Int32Array(count);
    this.nextSibling = new Int32Array(count);
    /** Whether its function is not among its callers, so that recursion can be counted once. */
    this.isOutermost = new Uint8Array(count);
  }

  /** @param {number} stack @param {number} parent @param {number} func */
  link(stack, parent, func) {
    this.parent[stack] = parent;
    this.func[stack] = func;
    this.nextSibling[stack] = this.firstChild[parent];
    this.firstChild[parent] = stack;
  }

  /**
   * Walks the tree once all of it is linked.
   * @param {number} functionCount
   */
  survey(functionCount) {
    const { parent, func, firstChild, nextSibling, isOutermost } = this;
    const open = new Int32Array(functionCount);
    for (let at = firstChild[0]; at;) {
      isOutermost[at] = open[func[at]]++ ? 0 : 1;
      let next = firstChild[at];
      for (; at && !next; at = parent[at]) {
        open[func[at]]--;
        next = nextSibling[at];
      }
      at = next;
    }
  }

  /**
   * Its functions, from the innermost out.
   * @param {number} stack
   */
  unwind(stack) {
    const funcs = [];
    for (let at = stack; at; at = this.parent[at]) funcs.push(this.func[at]);
    return funcs;
  }
}

/** If weights are times, a sample stands for the `weight` nanoseconds that end at its `time`. */
export class Samples {
  /** @param {Timeline} timeline @param {number} stackShift */
  constructor(timeline, stackShift) {
    const [time, weight, stack, thread, state, waker] = unpack(timeline.samples, 6);
    this.count = time.length;
    this.isTime = timeline.isTime;
    this.interval = timeline.interval;
    this.time = time;
    this.weight = weight;
    this.stack = new Int32Array(stack);
    this.thread = new Int32Array(thread);
    this.state = new Uint8Array(state);
    this.waker = new Int32Array(waker);
    for (let i = 0; stackShift && i < this.count; i++) if (stack[i]) this.stack[i] += stackShift;
  }

  /**
   * The part of a sample's weight within a range.
   * @param {number} i @param {number[]} range
   */
  within(i, range) {
    const time = this.time[i];
    if (!this.isTime) return time >= range[0] && time <= range[1] ? this.weight[i] : 0;
    return Math.max(Math.min(time, range[1]) - Math.max(time - this.weight[i], range[0]), 0);
  }
}

export class Profile {
  /** @param {import("./data.js").Data} data */
  constructor({ timeline, baseline, texts }) {
    this.event = timeline.event;
    this.isTime = timeline.isTime;
    this.isWall = timeline.isWall || Boolean(baseline && baseline.isWall);
    this.duration = timeline.duration;
    /** @type {Func[]} */
    this.functions = [];
    this.stacks = new Stacks(timeline.stacks.rows + (baseline ? baseline.stacks.rows - 1 : 0));

    // Two recordings may be of binaries with different names, so only functions' names must agree.
    const byName = baseline ? new Map() : null;
    this.samples = this.load(timeline, texts, 0, byName);
    this.baseline = baseline ? this.load(baseline, texts, timeline.stacks.rows - 1, byName) : null;
    this.stacks.survey(this.functions.length);

    const [name, pid, tid] = unpack(timeline.threads, 3);
    this.threads = Array.from(name, (text, i) => ({ name: texts[text], pid: pid[i], tid: tid[i] }));
    const [stack, thread] = unpack(timeline.wakers, 2);
    this.wakers = { stack, thread };
    const [time, lost] = unpack(timeline.losses, 2);
    this.losses = Array.from(time, (moment, i) => ({ moment, count: lost[i] }));
  }

  /**
   * @param {Timeline} timeline
   * @param {string[]} texts
   * @param {number} shift is added to the numbers of its stacks
   * @param {Map<string, number> | null} byName
   */
  load(timeline, texts, shift, byName) {
    const { functions, stacks } = this;
    const funcOf = this.loadFrames(timeline, texts, byName);
    const [parent, frame] = unpack(timeline.stacks, 2);
    for (let i = 1; i < parent.length; i++) {
      stacks.link(i + shift, parent[i] && parent[i] + shift, funcOf[frame[i]]);
    }

    const samples = new Samples(timeline, shift);
    for (let i = 0; timeline.isWall && i < samples.count; i++) {
      const leaf = samples.stack[i] && functions[stacks.func[samples.stack[i]]];
      if (leaf && leaf.kind === "wait") leaf.kind = STATES[samples.state[i]];
    }
    return samples;
  }

  /**
   * Gives each frame's function.
   * @param {Timeline} timeline @param {string[]} texts @param {Map<string, number> | null} byName
   */
  loadFrames(timeline, texts, byName) {
    const [names, modules, files, lines, kinds, inlined] = unpack(timeline.frames, 6);
    return new Int32Array(names.length).map((_, i) => {
      const name = texts[names[i]], module = texts[modules[i]], kind = texts[kinds[i]];
      const known = byName ? byName.get(`${kind} ${name}`) : undefined;
      if (known !== undefined) return known;

      const id = this.functions.length, file = texts[files[i]];
      if (byName) byName.set(`${kind} ${name}`, id);
      const isLibrary =
        SHARED_OBJECT.test(module) || STANDARD_SOURCE.test(file) || STANDARD_NAME.test(name);
      this.functions.push({
        id,
        name,
        module,
        source: file && lines[i] ? `${file}:${lines[i]}` : file,
        kind: kind === "native" && isLibrary ? "library" : kind,
        isInlined: inlined[i] === 1,
      });
      return id;
    });
  }
}
