// Draws a flame graph's boxes, and the legend of their colours.
import { byId, element, swatch } from "./dom.js";
import { KIND_NAMES, abridge, formatChange, formatShare } from "./format.js";

/**
 * @typedef {import("./flame_view.js").FlameView} FlameView
 * @typedef {import("./tree.js").Box} Box
 * @typedef {import("./profile.js").Func} Func
 */

export const BOX_HEIGHT = 20;

const CHANGE_NAMES = { grew: "Costs more", shrank: "Costs less", plain: "Within sampling noise" };

/** @param {import("./profile.js").Profile} profile */
export function showLegend({ baseline, functions }) {
  const kinds = new Set(functions.map(({ kind }) => kind));
  const entries = baseline ? Object.entries(CHANGE_NAMES)
    : Object.entries(KIND_NAMES).filter(([kind]) => kinds.has(kind));
  byId("legend").append(...entries.map(([kind, name]) => element("span", "", swatch(kind), name)));
}

/**
 * From 0 to 1, so that neighbours differ and a function looks the same everywhere.
 * @param {Func} func
 */
function shadeOf({ name }) {
  let hash = 0;
  for (let i = 0; i < Math.min(name.length, 64); i++) {
    hash = Math.imul(hash ^ name.charCodeAt(i), 0x9e3779b1);
  }
  return (hash >>> 24) / 255;
}

/**
 * Its colour, and how strong that is.
 * @param {FlameView} view @param {Box} box @returns {[string, number]}
 */
function tintOf({ store: { profile, state } }, { node: { func, cost }, crowd }) {
  if (crowd) return ["plain", 0.7];
  if (state.matches && state.matches[func]) return ["match", 1];
  if (profile.baseline) {
    const strength = 0.3 + 0.7 * Math.abs(cost.change) / Math.max(cost.now, cost.before);
    return cost.isNoise ? ["plain", 1] : [cost.change > 0 ? "grew" : "shrank", strength];
  }
  if (func < 0) return ["plain", 1];
  return [profile.functions[func].kind, 1 - 0.25 * shadeOf(profile.functions[func])];
}

/** @param {FlameView} view @param {Box} box @param {number} middle */
function paintCaption(view, box, middle) {
  const { sheet, store: { profile, state } } = view, { cost } = box.node;
  const name = view.nameOf(box), room = box.width - 10;
  const whole = sheet.fit(name, room);
  const text = whole === name ? name : sheet.fit(abridge(name), room);
  sheet.write(box.crowd ? "faint" : "ink", text, box.left + 5, middle);
  if (box.crowd || whole !== name) return;

  const amount = profile.baseline ? formatChange(profile, cost)
    : formatShare(cost.now, state.tally.whole.now);
  const size = sheet.measure(amount);
  sheet.pen.globalAlpha *= 0.7;
  if (sheet.measure(text) + size + 16 < room) {
    sheet.write("ink", amount, box.left + 5 + room - size, middle);
  }
}

/** @param {FlameView} view @param {Box} box @param {number} y @param {boolean} isAncestor */
function paintBox(view, box, y, isAncestor) {
  const { sheet, store: { state } } = view, { node, crowd } = box;
  const left = Math.round(box.left), width = Math.round(box.left + box.width) - left;
  const area = [left, y, Math.max(width - 1, 1), BOX_HEIGHT - 1];
  const [tint, strength] = tintOf(view, box);
  const isFaded = isAncestor || (state.matches !== null && tint !== "match");
  sheet.pen.globalAlpha = strength * (isFaded ? 0.45 : 1);
  sheet.fill(tint, area);
  sheet.pen.globalAlpha = isFaded ? 0.75 : 1;
  if (width > 28) paintCaption(view, box, y + BOX_HEIGHT / 2);

  sheet.pen.globalAlpha = 1;
  if (crowd) return;
  if (node === view.cursor && sheet.showsCursor) sheet.outline("accent", area);
  else if (box === view.hovered || (node.func >= 0 && node.func === state.chosen)) {
    sheet.outline("ink", area);
  }
}

/** @param {FlameView} view */
export function paintFlame(view) {
  const { sheet, rows } = view, { top, bottom } = sheet.begin();
  const zoomDepth = view.zoom.lineage.length - 1;
  if (!rows.length) sheet.write("faint", "There are no samples to show.", 0, BOX_HEIGHT / 2);
  for (let depth = Math.floor(top / BOX_HEIGHT); depth * BOX_HEIGHT < bottom; depth++) {
    for (const box of rows[depth] || []) paintBox(view, box, depth * BOX_HEIGHT, depth < zoomDepth);
  }
}
