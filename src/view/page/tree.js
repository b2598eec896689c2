// The call tree, either way up. A node gets its children when they are first asked for, so the work
// follows what is wide enough to draw, and not the size of the profile.
import { Cost } from "./costs.js";

export class CallNode {
  /** @param {CallNode | null} parent @param {number} func or -1 */
  constructor(parent, func) {
    this.parent = parent;
    this.func = func;
    this.cost = new Cost();
    /**
     * The stacks that it merges.
     * @type {number[]}
     */
    this.stacks = [];
    /**
     * If the tree is inverted, the stack that each of those has its cost from.
     * @type {number[]}
     */
    this.origins = [];
    /** @type {CallNode[] | null} */
    this.children = null;
  }

  /** From the root to here. */
  get lineage() {
    const nodes = [];
    for (let node = /** @type {CallNode | null} */ (this); node; node = node.parent) {
      nodes.push(node);
    }
    return nodes.reverse();
  }
}

export class CallTree {
  /**
   * @param {import("./profile.js").Stacks} stacks
   * @param {import("./costs.js").Tally} tally
   * @param {boolean} isInverted
   * @param {number} focus a function whose calls are merged to make the root, or -1
   */
  constructor(stacks, tally, isInverted, focus) {
    this.stacks = stacks;
    this.isInverted = isInverted;
    this.startsAtLeaves = isInverted && focus < 0;
    this.costs = this.startsAtLeaves ? tally.self : tally.total;
    this.root = new CallNode(null, focus);
    for (let stack = 0; stack < (isInverted || focus >= 0 ? stacks.count : 1); stack++) {
      const belongs = focus < 0 || (stacks.func[stack] === focus && stacks.isOutermost[stack]);
      if (belongs && this.costs.has(stack)) this.merge(this.root, stack, stack);
    }
  }

  /** @param {CallNode} node @param {number} stack @param {number} origin */
  merge(node, stack, origin) {
    node.stacks.push(stack);
    if (this.isInverted) node.origins.push(origin);
    node.cost.add(this.costs, origin);
  }

  /**
   * The heaviest comes first.
   * @param {CallNode} node
   */
  childrenOf(node) {
    if (node.children) return node.children;

    const { func, parent, firstChild, nextSibling } = this.stacks;
    /** @type {Map<number, CallNode>} */
    const children = new Map();
    /** @param {number} stack @param {number} origin */
    const place = (stack, origin) => {
      let child = children.get(func[stack]);
      if (!child) children.set(func[stack], child = new CallNode(node, func[stack]));
      this.merge(child, stack, origin);
    };
    node.stacks.forEach((stack, i) => {
      if (this.isInverted) {
        const next = this.startsAtLeaves && node === this.root ? stack : parent[stack];
        if (next) place(next, node.origins[i]);
        return;
      }
      for (let child = firstChild[stack]; child; child = nextSibling[child]) {
        if (this.costs.has(child)) place(child, child);
      }
    });
    node.children = [...children.values()];
    return node.children.sort(({ cost: a }, { cost: b }) => b.now + b.before - a.now - a.before);
  }

  /**
   * The same place as a node of another tree, or the nearest above it.
   * @param {CallNode} other
   */
  counterpart(other) {
    let node = this.root;
    for (const { func } of other.lineage.slice(1)) {
      const child = this.childrenOf(node).find(each => each.func === func);
      if (!child) break;
      node = child;
    }
    return node;
  }
}

/**
 * @typedef {object} Box
 * @property {CallNode} node
 * @property {number} left
 * @property {number} width
 * @property {number} crowd if not 0, it stands for so many narrow children of the node
 */

const NARROWEST_BOX = 2;

/**
 * Rows of boxes, in which one node and its ancestors have the full width.
 * @param {CallTree} tree @param {CallNode} zoom @param {number} width
 * @param {(cost: Cost) => number} sizeOf
 */
export function layOut(tree, zoom, width, sizeOf) {
  const scale = width / sizeOf(zoom.cost);
  /** @type {Box[][]} */
  const rows = zoom.lineage.map(node => [{ node, left: 0, width, crowd: 0 }]);
  for (;;) {
    const row = [];
    for (const { node, left, crowd } of rows[rows.length - 1]) {
      const rest = { node, left, width: 0, crowd: 0 };
      for (const child of crowd ? [] : tree.childrenOf(node)) {
        const size = sizeOf(child.cost) * scale;
        if (size >= NARROWEST_BOX) {
          row.push({ node: child, left: rest.left, width: size, crowd: 0 });
          rest.left += size;
        } else if (size > 0) {
          rest.width += size;
          rest.crowd++;
        }
      }
      if (rest.width >= 1) row.push(rest);
    }
    if (!row.length) return rows;
    rows.push(row);
  }
}
