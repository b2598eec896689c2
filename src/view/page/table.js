// A sortable table of any length. Only the rows in view have elements.
import { button, clamp, element } from "./dom.js";
import { bindKeys } from "./keys.js";

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} title
 * @property {string} className
 * @property {(row: Row) => Node | string} cell
 * @property {(row: Row) => number | string} rank the greatest number or the least text comes first
 */

/** As in table.css. */
const LINE_HEIGHT = 26;

/** @param {string} role @param {HTMLElement} made */
function withRole(role, made) {
  made.setAttribute("role", role);
  return made;
}

/** @template Row */
export class Table {
  /**
   * @param {HTMLElement} box
   * @param {Column<Row>[]} columns it starts sorted by the first
   * @param {{follow?: (row: Row) => void, open: (row: Row) => void}} actions for a row that the
   *   cursor comes to, and for one that is entered. Without the first, a click enters.
   */
  constructor(box, columns, actions) {
    this.box = withRole("grid", box);
    this.columns = columns;
    this.actions = actions;
    /** @type {Row[]} */
    this.rows = [];
    this.cursor = -1;
    this.sortColumn = 0;
    this.isReversed = false;
    this.heads = columns.map(({ title, className }, i) => {
      const sorter = button(() => this.sortBy(i), title);
      sorter.tabIndex = -1;
      return withRole("columnheader", element("div", className, sorter));
    });
    this.body = withRole("rowgroup", element("div", "body"));
    box.append(withRole("row", element("div", "row head", ...this.heads)), this.body);
    box.addEventListener("scroll", () => this.draw());
    new ResizeObserver(() => this.draw()).observe(box);
    this.listen();
  }

  listen() {
    const { box, columns } = this;
    const page = () => Math.floor(box.clientHeight / LINE_HEIGHT) - 2;
    const enter = () => this.cursor >= 0 && this.actions.open(this.rows[this.cursor]);
    // A click redraws its row, so a second one could not make a dblclick event.
    this.body.addEventListener("click", ({ clientY, detail }) => {
      this.moveTo(Math.floor((clientY - this.body.getBoundingClientRect().top) / LINE_HEIGHT));
      if (detail === (this.actions.follow ? 2 : 1)) enter();
    });
    bindKeys(box, "Tables", [
      ["↑ ↓", "Move by a row", down => this.moveTo(this.cursor + (down ? 1 : -1))],
      ["PgUp PgDn", "Move by a page", down => this.moveTo(this.cursor + (down ? 1 : -1) * page())],
      ["Home End", "Go to the first or last row", end => this.moveTo(end ? Infinity : 0)],
      ["Enter", "Graph the function, or go to a caller or callee", enter],
      ["s", "Sort by the next column", () => this.sortBy((this.sortColumn + 1) % columns.length)],
      ["r", "Reverse the order", () => this.sortBy(this.sortColumn)],
    ]);
  }

  /** @param {Row[]} rows */
  show(rows) {
    const { rank } = this.columns[this.sortColumn];
    const ranked = rows.map(row => ({ row, by: rank(row) }));
    const isText = ranked.length > 0 && typeof ranked[0].by === "string";
    const sign = isText === this.isReversed ? -1 : 1;
    ranked.sort((a, b) => a.by < b.by ? -sign : a.by > b.by ? sign : 0);
    this.rows = ranked.map(({ row }) => row);
    this.cursor = -1;
    this.heads.forEach(head => head.removeAttribute("aria-sort"));
    this.heads[this.sortColumn].setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    this.box.setAttribute("aria-rowcount", String(rows.length + 1));
    this.body.style.height = `${rows.length * LINE_HEIGHT}px`;
    this.box.scrollTop = 0;
    this.draw();
  }

  /** @param {number} column */
  sortBy(column) {
    const current = this.rows[this.cursor];
    this.isReversed = column === this.sortColumn && !this.isReversed;
    this.sortColumn = column;
    this.show(this.rows);
    this.cursor = this.rows.indexOf(current);
    this.draw();
  }

  /**
   * Puts the cursor on a row, or with -1 on none, and tells nobody.
   * @param {number} index
   */
  mark(index) {
    const { box } = this, top = index * LINE_HEIGHT;
    this.cursor = index;
    if (index >= 0) {
      box.scrollTop = clamp(box.scrollTop, top + 2 * LINE_HEIGHT - box.clientHeight, top);
    }
    this.draw();
  }

  /**
   * As mark(), but a row that is out of view comes to the middle.
   * @param {number} index
   */
  centre(index) {
    const { box } = this, before = box.scrollTop;
    this.mark(index);
    if (box.scrollTop === before) return;
    box.scrollTop = (index + 1.5) * LINE_HEIGHT - box.clientHeight / 2;
    this.draw();
  }

  /** @param {number} index */
  moveTo(index) {
    if (!this.rows.length) return;
    this.mark(clamp(index, 0, this.rows.length - 1));
    if (this.actions.follow) this.actions.follow(this.rows[this.cursor]);
  }

  draw() {
    const first = Math.floor(Math.max(this.box.scrollTop, 0) / LINE_HEIGHT);
    const end = first + Math.ceil(this.box.clientHeight / LINE_HEIGHT);
    this.body.replaceChildren(...this.rows.slice(first, end).map((row, i) => {
      const cells = this.columns.map(({ className, cell }) =>
        withRole("gridcell", element("div", className, cell(row))));
      const line = withRole("row", element("div", "row", ...cells)), index = first + i;
      line.id = `${this.box.id}-${index}`;
      line.style.top = `${index * LINE_HEIGHT}px`;
      line.setAttribute("aria-rowindex", String(index + 2));
      line.setAttribute("aria-selected", String(index === this.cursor));
      return line;
    }));
    this.box.setAttribute("aria-activedescendant", `${this.box.id}-${this.cursor}`);
  }
}

/**
 * An amount and a remark on it, over a bar.
 * @param {string} amount @param {string} remark @param {number} share @param {string} tone
 */
export function meter(amount, remark, share, tone) {
  const made = element("span", `meter ${tone}`, element("span", "", amount), " ",
    element("span", "remark", remark));
  made.style.setProperty("--share", `${100 * Math.min(share || 0, 1)}%`);
  return made;
}
