// Costs by function. However often a sample passes through a function or a call, it counts once.
import { Cost, Costs } from "./costs.js";

/**
 * @typedef {import("./profile.js").Profile} Profile
 * @typedef {import("./costs.js").Tally} Tally
 * @typedef {{func: import("./profile.js").Func, cost: Cost}} Neighbour
 * @typedef {Neighbour & {self: Cost}} FunctionCost
 */

/**
 * The greatest total comes first, which settles ties in a table.
 * @param {Profile} profile @param {Tally} tally @returns {FunctionCost[]}
 */
export function costsByFunction({ functions, stacks }, tally) {
  const self = new Costs(functions.length, tally.self.compares);
  const total = new Costs(functions.length, tally.self.compares);
  for (let stack = 1; stack < stacks.count; stack++) {
    if (!tally.total.has(stack)) continue;
    self.add(stacks.func[stack], tally.self, stack);
    if (stacks.isOutermost[stack]) total.add(stacks.func[stack], tally.total, stack);
  }
  return functions
    .filter(({ id }) => total.has(id))
    .map(func => ({ func, cost: total.at(func.id), self: self.at(func.id) }))
    .sort((a, b) => b.cost.now - a.cost.now);
}

/**
 * Whether its last call is made further out too.
 * @param {Profile} profile @param {number} stack
 */
function repeatsCall({ stacks: { parent, func, isOutermost } }, stack) {
  if (isOutermost[stack]) return false;
  for (let at = parent[stack]; at; at = parent[at]) {
    if (func[at] === func[stack] && func[parent[at]] === func[parent[stack]]) return true;
  }
  return false;
}

/** @param {Profile} profile @param {Tally} tally @param {number} id */
export function neighboursOf(profile, { total }, id) {
  const { parent, func, firstChild, nextSibling } = profile.stacks;
  /** @type {Map<number, Neighbour>[]} */
  const [callers, callees] = [new Map(), new Map()];

  /** @param {Map<number, Neighbour>} side @param {number} other @param {number} stack */
  const count = (side, other, stack) => {
    if (!total.has(stack) || repeatsCall(profile, stack)) return;
    const neighbour = side.get(other) || { func: profile.functions[other], cost: new Cost() };
    side.set(other, neighbour);
    neighbour.cost.add(total, stack);
  };
  for (let at = func.indexOf(id); at > 0; at = func.indexOf(id, at + 1)) {
    if (parent[at]) count(callers, func[parent[at]], at);
    for (let child = firstChild[at]; child; child = nextSibling[child]) {
      count(callees, func[child], child);
    }
  }
  return { callers: [...callers.values()], callees: [...callees.values()] };
}

/**
 * Marks the functions whose names hold a text or match a /pattern/, or whose binary has that name.
 * @param {Profile} profile @param {string} query
 * @throws {SyntaxError}
 */
export function functionsMatching({ functions }, query) {
  const slashed = /^\/(.+)\/$/.exec(query);
  const pattern = new RegExp(slashed ? slashed[1] : query.replace(/[^\w ]/g, "\\$&"), "i");
  return Uint8Array.from(functions, ({ name, module }) =>
    Number(pattern.test(name) || module === query));
}

/**
 * The samples that pass through any marked function.
 * @param {Profile} profile @param {Tally} tally @param {Uint8Array} matches
 */
export function costOfMatches({ stacks }, { total }, matches) {
  const cost = new Cost(), isCounted = new Uint8Array(stacks.count);
  for (let stack = 1; stack < stacks.count; stack++) {
    const above = isCounted[stacks.parent[stack]];
    isCounted[stack] = above | matches[stacks.func[stack]];
    if (isCounted[stack] && !above) cost.add(total, stack);
  }
  return cost;
}
