// Numbers and names, as people read them.
import { STATES } from "./profile.js";

/**
 * @typedef {import("./costs.js").Cost} Cost
 * @typedef {{isTime: boolean}} Unit
 */

/** @type {[string, number][]} */
const TIME_UNITS = [["s", 1e9], ["ms", 1e6], ["µs", 1e3], ["ns", 1]];

/** @type {Record<string, string>} */
export const KIND_NAMES = {
  native: "Program",
  library: "Library",
  kernel: "Kernel",
  jit: "JIT",
  python: "Python",
  running: "Running, not sampled",
  runnable: "Waiting for a CPU",
  blocked: "Blocked",
  wait: "Waiting",
  cut: "Cut stack",
};

/** @param {number} count */
export function formatCount(count) {
  return count.toFixed(0).replace(/\B(?=(\d{3})+$)/g, ",");
}

/** @param {number} count @param {string} noun */
export function formatPlural(count, noun) {
  return `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {number} nanoseconds */
function timeUnitOf(nanoseconds) {
  return TIME_UNITS.find(([, size]) => nanoseconds >= size * 0.9995) || TIME_UNITS[3];
}

/**
 * To three digits.
 * @param {number} nanoseconds
 */
export function formatTime(nanoseconds) {
  const [unit, size] = timeUnitOf(nanoseconds), value = nanoseconds / size;
  if (!nanoseconds) return "0";
  return `${value >= 99.95 || size === 1 ? formatCount(value) : value.toPrecision(3)} ${unit}`;
}

/**
 * With enough digits to tell it from a moment that is `step` away, in a unit that suits `end`.
 * @param {number} moment @param {number} step @param {number} end
 */
export function formatMoment(moment, step, end) {
  const [unit, size] = timeUnitOf(end);
  const digits = Math.ceil(Math.log10(size / Math.max(step, 1)) - 1e-9);
  return `${(moment / size).toFixed(Math.max(digits, 0))} ${unit}`;
}

/** @param {Unit} unit @param {number} weight */
export function formatWeight({ isTime }, weight) {
  return isTime ? formatTime(weight) : formatCount(weight);
}

/** @param {number} part @param {number} whole */
export function formatShare(part, whole) {
  const percent = whole ? 100 * part / whole : 0;
  return percent && percent < 0.05 ? "<0.1%" : `${percent.toFixed(1)}%`;
}

/** @param {Unit} unit @param {Cost} cost */
export function formatChange(unit, { change }) {
  return (change > 0 ? "+" : change < 0 ? "−" : "") + formatWeight(unit, Math.abs(change));
}

/** @param {Cost} cost */
export function formatGrowth({ now, before, change, isNoise }) {
  if (isNoise) return change ? "noise" : "same";
  if (!now || !before) return now ? "new" : "gone";
  if (now >= 2 * before) return `×${(now / before).toFixed(1)}`;
  return (change > 0 ? "+" : "−") + formatShare(Math.abs(change), before);
}

/** @param {import("./profile.js").Profile} profile @param {Cost} cost @param {Cost} whole */
export function formatCost(profile, cost, whole) {
  const now = formatWeight(profile, cost.now);
  if (!profile.baseline) return `${now} (${formatShare(cost.now, whole.now)})`;
  const change = `${formatChange(profile, cost)}, ${formatGrowth(cost)}`;
  return `${formatWeight(profile, cost.before)} → ${now} (${change})`;
}

/** @param {import("./profile.js").Func} func */
export function formatOrigin({ kind, module, source, isInlined }) {
  if (kind === "cut") return "The outer frames of these stacks are missing.";
  if (STATES.includes(kind)) return KIND_NAMES[kind];
  const parts = [KIND_NAMES[kind], source.includes(module) ? "" : module, source];
  return [...parts, isInlined ? "inlined" : ""].filter(Boolean).join(" · ");
}

/**
 * "lock db_lock" for the frame "[blocked: lock db_lock]".
 * @param {import("./profile.js").Func} func
 */
export function formatReason({ name }) {
  return name.replace(/^\[(?:blocked: )?(.*)\]$/, "$1");
}

/**
 * Without the arguments of templates, if its brackets pair up.
 * @param {string} name
 */
export function abridge(name) {
  let depth = 0, short = "";
  for (const part of name.split(/([<>])/)) {
    if (part === "<" && !depth++) short += "<…>";
    else if (part === ">" && !depth--) return name;
    else if (!depth && part !== ">") short += part;
  }
  // Rust puts the type in brackets at the start, and Python has <module>.
  return depth || name.startsWith("<") ? name : short;
}
