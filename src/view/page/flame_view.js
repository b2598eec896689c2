// The flame graph: its zoom, its cursor, and what the pointer and the keys do to them.
import { button, byId, clamp, element, hideTip, setPressed, showTip } from "./dom.js";
import { BOX_HEIGHT, paintFlame, showLegend } from "./flame_paint.js";
import { formatCost, formatOrigin, formatPlural } from "./format.js";
import { bindKeys } from "./keys.js";
import { Sheet } from "./sheet.js";
import { CallTree, layOut } from "./tree.js";

/**
 * @typedef {import("./tree.js").Box} Box
 * @typedef {import("./tree.js").CallNode} CallNode
 * @typedef {{name: string, sizeOf: (cost: import("./costs.js").Cost) => number}} Side
 */

/**
 * The sum comes first, since it alone shows both what is new and what is gone.
 * @type {Side[]}
 */
const SIDES = [
  { name: "Both", sizeOf: ({ now, before }) => now + before },
  { name: "Before", sizeOf: ({ before }) => before },
  { name: "After", sizeOf: ({ now }) => now },
];

export class FlameView {
  /** @param {import("./store.js").Store} store */
  constructor(store) {
    const { profile, state } = store;
    this.store = store;
    this.side = 0;
    this.tree = new CallTree(profile.stacks, state.tally, state.isInverted, state.focus);
    this.zoom = this.tree.root;
    this.cursor = this.tree.root;
    /** @type {Box[][]} */
    this.rows = [];
    this.laidWidth = 0;
    /** @type {Box | undefined} */
    this.hovered = undefined;
    this.sheet = new Sheet(byId("flame"), () => this.draw());
    this.mostRows = 1;
    this.sideButtons = SIDES.map(({ name }, i) => button(() => this.setSide(i), name));
    if (profile.baseline) byId("sides").append("Width", ...this.sideButtons);
    showLegend(profile);
    this.listen();
    store.watch(["tally", "isInverted", "focus"], () => this.rebuild());
    store.watch(["matches", "chosen", "isDark"], () => this.draw());
  }

  listen() {
    const { box } = this.sheet;
    box.addEventListener("pointermove", event => {
      this.hover(this.boxAt(event));
      showTip(event, this.hovered ? this.describe(this.hovered) : []);
    });
    box.addEventListener("pointerleave", () => this.hover(undefined));
    box.addEventListener("click", event => {
      const clicked = this.boxAt(event);
      if (clicked) this.enter(clicked.node);
    });
    byId("unzoom").addEventListener("click", () => this.reset());
    byId("invert").addEventListener("click", () => this.invert());
    bindKeys(box, "Flame graph", [
      ["↑ ↓", "Go to the box above or below", down => this.moveVertically(down ? 1 : -1)],
      ["← →", "Go along the row", right => this.moveSideways(right ? 1 : -1)],
      ["Enter", "Zoom to the box", () => this.enter(this.cursor)],
      ["Backspace", "Zoom out by a level", () => this.enter(this.zoom.parent || this.zoom)],
      ["Esc", "Show the whole graph", () => this.reset()],
    ]);
  }

  rebuild() {
    const { profile, state } = this.store, old = this.tree;
    this.tree = new CallTree(profile.stacks, state.tally, state.isInverted, state.focus);
    const isAlike = old.isInverted === state.isInverted && old.root.func === state.focus;
    this.zoom = isAlike ? this.tree.counterpart(this.zoom) : this.tree.root;
    this.cursor = this.zoom;
    if (!isAlike) this.sheet.box.scrollTop = 0;
    this.arrange();
  }

  arrange() {
    const { sizeOf } = SIDES[this.side];
    while (this.zoom.parent && !sizeOf(this.zoom.cost)) this.zoom = this.zoom.parent;
    this.laidWidth = this.sheet.width;
    this.rows = sizeOf(this.zoom.cost) ? layOut(this.tree, this.zoom, this.laidWidth, sizeOf) : [];
    if (!this.placeOf(this.cursor)) this.cursor = this.zoom;
    // The box never shrinks, so that what is below it does not jump at every zoom.
    this.mostRows = Math.max(this.mostRows, this.rows.length);
    this.sheet.box.style.height = `${this.mostRows * BOX_HEIGHT}px`;
    this.sheet.setExtent(this.rows.length * BOX_HEIGHT);
    this.sideButtons.forEach((each, i) => setPressed(each, i === this.side));
    setPressed(byId("invert"), this.tree.isInverted);
    byId("unzoom").hidden = !this.zoom.parent && this.zoom.func < 0;
    this.draw();
  }

  draw() {
    if (this.laidWidth !== this.sheet.width) {
      this.arrange();
      return;
    }
    const [name, cost] = this.describe({ node: this.cursor, crowd: 0 });
    byId("cursor").replaceChildren(`${cost} in `, element("b", "", name));
    paintFlame(this);
  }

  /** @param {Box | undefined} box */
  hover(box) {
    if (box === this.hovered) return;
    this.hovered = box;
    this.sheet.box.style.cursor = box ? "pointer" : "";
    paintFlame(this);
  }

  invert() {
    this.store.set({ isInverted: !this.tree.isInverted });
  }

  /** @param {number} side */
  setSide(side) {
    this.side = side % SIDES.length;
    this.arrange();
  }

  /** @param {CallNode} node */
  enter(node) {
    const depth = node.lineage.length - 1;
    hideTip();
    this.zoom = this.cursor = node;
    this.arrange();
    // What a zoom is for lies below the box, so that much is brought into view too.
    this.sheet.reveal(depth * BOX_HEIGHT, Math.min(depth + 10, this.rows.length) * BOX_HEIGHT);
    this.store.set({ chosen: node.func });
  }

  /** Says whether there was anything to undo. */
  reset() {
    if (byId("unzoom").hidden) return false;
    this.zoom = this.tree.root;
    this.sheet.box.scrollTop = 0;
    this.store.set({ focus: -1, chosen: -1 });
    return true;
  }

  /** @param {CallNode} node */
  placeOf(node) {
    const depth = node.lineage.length - 1, row = this.nodesAt(depth);
    return row.includes(node) ? { depth, row, index: row.indexOf(node) } : null;
  }

  /** @param {number} depth */
  nodesAt(depth) {
    return (this.rows[depth] || []).filter(({ crowd }) => !crowd).map(({ node }) => node);
  }

  /** @param {CallNode | null | undefined} node */
  moveTo(node) {
    const place = node && this.placeOf(node);
    if (!node || !place) return;
    this.cursor = node;
    this.sheet.reveal(place.depth * BOX_HEIGHT, (place.depth + 1) * BOX_HEIGHT);
    this.store.set({ chosen: node.func });
  }

  /** @param {number} step */
  moveVertically(step) {
    const below = this.nodesAt(this.cursor.lineage.length);
    this.moveTo(step < 0 ? this.cursor.parent : below.find(({ parent }) => parent === this.cursor));
  }

  /** @param {number} step */
  moveSideways(step) {
    const place = this.placeOf(this.cursor);
    if (place) this.moveTo(place.row[clamp(place.index + step, 0, place.row.length - 1)]);
  }

  /** @param {MouseEvent} event */
  boxAt(event) {
    const { x, y } = this.sheet.pointOf(event), row = this.rows[Math.floor(y / BOX_HEIGHT)] || [];
    return row.find(({ left, width }) => x >= left && x < left + width);
  }

  /** @param {{node: CallNode, crowd: number}} box */
  nameOf({ node, crowd }) {
    if (crowd) return formatPlural(crowd, "small function");
    return node.func < 0 ? "all" : this.store.profile.functions[node.func].name;
  }

  /** @param {{node: CallNode, crowd: number}} box */
  describe(box) {
    const { profile, state } = this.store, { node, crowd } = box;
    if (crowd) return [this.nameOf(box), "Zoom in to see more, or look in the table of callees."];
    const origin = node.func < 0 ? "" : formatOrigin(profile.functions[node.func]);
    return [this.nameOf(box), formatCost(profile, node.cost, state.tally.whole), origin];
  }
}
