// One of the hottest functions: its source and its instructions, which follow each other.
import { byId, element, visit } from "./dom.js";
import { formatPlural, formatShare, formatWeight } from "./format.js";
import { bindKeys } from "./keys.js";
import { Table, meter } from "./table.js";

/**
 * @typedef {import("./data.js").Listing} Listing
 * @typedef {import("./data.js").SourceLine} SourceLine
 * @typedef {import("./data.js").Instruction} Instruction
 */

/** @param {string} path */
function baseName(path) {
  return path.slice(path.lastIndexOf("/") + 1);
}

/** @param {string} className @param {string} text @param {string} title */
function titled(className, text, title) {
  const made = element("span", className, text);
  made.title = title;
  return made;
}

/**
 * What is missing from a listing, and why.
 * @param {Listing} listing
 */
function listingNotes({ fault, hint, undecoded, lines, module }) {
  const doubts = lines.map(({ file, doubt }) => doubt ? `The source ${file} ${doubt}.` : "");
  return [
    fault ? `No instructions from ${module}: ${fault}${hint ? `; ${hint}` : ""}.` : "",
    undecoded ? `${formatPlural(undecoded, "instruction")} could not be decoded.` : "",
    lines.length || fault ? "" : `No source: ${module} has no line numbers for this function.`,
    ...new Set(doubts),
  ].filter(Boolean);
}

/** @template {{weight: number}} Row @param {Row[]} rows */
function sampledFirst(rows) {
  return rows.filter(row => row.weight).sort((a, b) => b.weight - a.weight);
}

export class CodeView {
  /** @param {import("./store.js").Store} store @param {import("./data.js").Code} code */
  constructor(store, code) {
    this.profile = store.profile;
    this.code = code;
    this.listing = code.listings[0];
    /** The number of the row of source whose instructions are marked. */
    this.marked = -1;
    /** @type {Map<SourceLine | Instruction, number>} */
    this.positions = new Map();
    this.lines = new Table(byId("lines"), this.lineColumns(), {
      follow: line => this.followLine(line),
      open: () => visit("instructions"),
    });
    this.instructions = new Table(byId("instructions"), this.instructionColumns(), {
      follow: instruction => this.followInstruction(instruction),
      open: ({ landing }) => landing !== undefined && this.goTo(this.listing.instructions[landing]),
    });

    this.chooser = /** @type {HTMLSelectElement} */ (byId("listings"));
    this.chooser.append(...code.listings.map(({ name, module, weight }) =>
      element("option", "", `${formatShare(weight, code.weight)}  ${name}  (${module})`)));
    this.chooser.addEventListener("change", () => this.show(this.chooser.selectedIndex));
    byId("hotter").addEventListener("click", () => this.nextHottest());
    bindKeys(byId("code-card"), "Code", [
      ["n", "Go to the next hottest instruction", () => this.nextHottest()],
      ["Enter", "Follow a jump", () => false],
    ]);
    this.show(0);
    store.watch(["chosen"], () => this.seek(store.profile.functions[store.state.chosen]));
  }

  /**
   * A text, so that the least comes first.
   * @param {SourceLine | Instruction} row
   */
  order(row) {
    return String(this.positions.get(row)).padStart(9, "0");
  }

  /** @returns {import("./table.js").Column<{weight: number}>} */
  weightColumn() {
    /** @param {{weight: number}} row */
    const cell = ({ weight }) => {
      const whole = this.listing.weight, amount = formatWeight(this.profile, weight);
      return weight ? meter(amount, formatShare(weight, whole), weight / whole, "") : "";
    };
    return { title: "Self", className: "amount", cell, rank: row => row.weight };
  }

  /** @returns {import("./table.js").Column<SourceLine>[]} */
  lineColumns() {
    /** @param {SourceLine} line */
    const place = ({ file, number }) => titled("", `${baseName(file)}:${number}`, file);
    /** @param {SourceLine} line */
    const source = ({ text = "" }) => titled("", text, text.trim());
    return [
      { title: "Line", className: "place", cell: place, rank: line => this.order(line) },
      this.weightColumn(),
      { title: "Source", className: "wide code", cell: source, rank: line => line.text || "" },
    ];
  }

  /** @returns {import("./table.js").Column<Instruction>[]} */
  instructionColumns() {
    /** @param {Instruction} instruction */
    const place = ({ address, line }) =>
      element("span", line === this.marked ? "marked" : "", address);
    /** @param {Instruction} instruction */
    const code = instruction => {
      const { text, landing, inlined } = instruction, at = this.positions.get(instruction) || 0;
      const arrow = landing === undefined ? " " : landing > at ? "↓" : "↑";
      return titled("", `${arrow} ${text}`, inlined ? `${text}\ninlined from ${inlined}` : text);
    };
    return [
      { title: "Address", className: "place code", cell: place, rank: row => this.order(row) },
      this.weightColumn(),
      { title: "Instruction", className: "wide code", cell: code, rank: row => row.text },
    ];
  }

  /** @param {number} index */
  show(index) {
    const listing = this.listing = this.code.listings[index], { lines, instructions } = listing;
    this.chooser.selectedIndex = index;
    this.positions.clear();
    for (const rows of [lines, instructions]) {
      for (let i = 0; i < rows.length; i++) this.positions.set(rows[i], i);
    }
    byId("code-facts").textContent =
      `${formatWeight(this.profile, listing.weight)} in it, whatever time or threads are selected`;
    byId("code-notes").replaceChildren(...listingNotes(listing).map(it => element("li", "", it)));
    byId("lines").hidden = !lines.length;
    this.lines.show(lines);
    this.instructions.show(instructions);
    this.nextHottest();
  }

  /**
   * Shows a function that was chosen elsewhere, or one that it is inlined in, if there is any.
   * @param {import("./profile.js").Func | undefined} func
   */
  seek(func) {
    const near = this.code.listings.filter(({ module }) => func && module === func.module);
    /** @param {Instruction} instruction */
    const isOwn = ({ inlined, weight }) => func && inlined === func.name && weight;
    const found = near.find(({ name }) => func && name === func.name) ||
      near.find(({ instructions }) => instructions.some(isOwn));
    if (!found) return;
    this.show(this.code.listings.indexOf(found));
    const [hottest] = sampledFirst(found.instructions.filter(isOwn));
    if (hottest) this.goTo(hottest);
  }

  nextHottest() {
    const { rows, cursor } = this.instructions, hot = sampledFirst(this.listing.instructions);
    if (hot.length) this.goTo(hot[(hot.indexOf(rows[cursor]) + 1) % hot.length]);
  }

  /** @param {Instruction} instruction */
  goTo(instruction) {
    this.instructions.centre(this.instructions.rows.indexOf(instruction));
    this.followInstruction(instruction);
  }

  /** @param {Instruction} instruction */
  followInstruction({ line = -1 }) {
    this.marked = line;
    this.lines.centre(this.lines.rows.indexOf(this.listing.lines[line]));
    this.instructions.draw();
  }

  /** @param {SourceLine} line */
  followLine(line) {
    this.marked = this.listing.lines.indexOf(line);
    const own = this.listing.instructions.filter(each => each.line === this.marked);
    this.instructions.centre(this.instructions.rows.indexOf(sampledFirst(own)[0] || own[0]));
  }
}
