// The selected time off the CPU, by its reason, its thread's name and the function that waited.
import { ALWAYS, maskOf } from "./costs.js";
import { RUNNING, STATES } from "./profile.js";

/**
 * @typedef {import("./profile.js").Profile} Profile
 * @typedef {import("./profile.js").Func} Func
 * @typedef {{thread: string, stack: number, weight: number}} Trace
 *
 * @typedef {object} Wait
 * @property {string} key
 * @property {Func} reason
 * @property {string} thread
 * @property {Func | undefined} site
 * @property {number} weight
 * @property {Map<string, Trace>} stacks
 * @property {Map<string, Trace>} wakers
 */

const PYTHON_LIBRARY = /\/lib\/python3[.\d]*\/|^<frozen /;

/**
 * The best comes first. An interpreter is native code, but its user wants to hear of the script.
 * @type {((func: Func) => boolean)[]}
 */
const SITE_TESTS = [
  ({ kind, source }) => kind === "python" && !PYTHON_LIBRARY.test(source),
  ({ kind }) => kind === "python" || kind === "jit",
  ({ kind }) => kind === "native",
  ({ kind }) => kind === "library",
  ({ kind }) => kind === "kernel",
];

/**
 * The innermost of the program's own.
 * @param {Profile} profile @param {number} stack
 */
export function siteOf({ functions, stacks }, stack) {
  const frames = stacks.unwind(stack).map(id => functions[id]);
  return SITE_TESTS.map(test => frames.find(test)).find(Boolean);
}

/** @param {Map<string, Trace>} traces @param {Trace} trace */
function addTrace(traces, trace) {
  const key = `${trace.stack} ${trace.thread}`, known = traces.get(key);
  if (known) known.weight += trace.weight;
  else traces.set(key, trace);
}

/** @param {Map<string, Trace>} traces */
export function heaviestFirst(traces) {
  return [...traces.values()].sort((a, b) => b.weight - a.weight);
}

/** @param {Profile} profile @param {import("./costs.js").Selection} selection */
export function waitsIn(profile, selection) {
  const { samples, threads, wakers, functions, stacks } = profile;
  const hasThread = maskOf(threads.length, selection.threads);
  const hasState = maskOf(STATES.length, selection.states);
  /** @type {Map<string, Wait>} */
  const waits = new Map();

  /** @param {number} stack @param {string} thread */
  const waitAt = (stack, thread) => {
    const reason = functions[stacks.func[stack]], site = siteOf(profile, stack);
    const key = `${reason.id} ${site ? site.id : ""} ${thread}`;
    const wait = waits.get(key) ||
      { key, reason, thread, site, weight: 0, stacks: new Map(), wakers: new Map() };
    waits.set(key, wait);
    return wait;
  };

  // Strings are too slow as keys for every sample, so the samples are first summed by numbers.
  /** @type {Map<number, {wait: Wait, sums: Map<number, number>}>} */
  const places = new Map();
  for (let i = 0; i < samples.count; i++) {
    const stack = samples.stack[i], thread = samples.thread[i], state = samples.state[i];
    if (state === RUNNING || !stack || !hasState[state] || !hasThread[thread]) continue;
    const weight = samples.within(i, selection.range || ALWAYS);
    if (!weight) continue;
    const key = thread * stacks.count + stack, waker = samples.waker[i] - 1;
    const by = waker < 0 ? -1 : wakers.thread[waker] * stacks.count + wakers.stack[waker];
    let place = places.get(key);
    if (!place) {
      place = { wait: waitAt(stack, threads[thread].name), sums: new Map() };
      places.set(key, place);
    }
    place.sums.set(by, (place.sums.get(by) || 0) + weight);
  }

  /** @param {number} key @param {number} weight */
  const traceOf = (key, weight) =>
    ({ thread: threads[Math.floor(key / stacks.count)].name, stack: key % stacks.count, weight });
  for (const [key, { wait, sums }] of places) {
    for (const [by, weight] of sums) {
      wait.weight += weight;
      addTrace(wait.stacks, traceOf(key, weight));
      if (by >= 0) addTrace(wait.wakers, traceOf(by, weight));
    }
  }
  return [...waits.values()];
}
