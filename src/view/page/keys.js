// One table for each part of the page gives its keys their actions, and their lines in the help.
import { byId, element, hideTip } from "./dom.js";

/**
 * The keys, with spaces between; the help; and the action, which is told which of the keys it was.
 * An action that returns false leaves the key to the enclosing part.
 * @typedef {[string, string, (which: number) => unknown]} Binding
 */

/** @type {Record<string, string>} */
const KEY_NAMES = {
  ArrowLeft: "←",
  ArrowRight: "→",
  ArrowUp: "↑",
  ArrowDown: "↓",
  Escape: "Esc",
  PageUp: "PgUp",
  PageDown: "PgDn",
  " ": "Space",
};

/** @param {KeyboardEvent} event */
function keyName({ key, shiftKey }) {
  return (shiftKey && key.length > 1 ? "Shift+" : "") + (KEY_NAMES[key] || key);
}

/** @param {string} heading @param {Binding[]} bindings */
function addHelp(heading, bindings) {
  const help = byId("keys");
  if ([...help.querySelectorAll("h3")].some(each => each.textContent === heading)) return;
  const lines = bindings.flatMap(([keys, text]) => [
    element("dt", "", ...keys.split(" ").map(key => element("kbd", "", key))),
    element("dd", "", text),
  ]);
  help.append(element("section", "", element("h3", "", heading), element("dl", "", ...lines)));
}

/** @param {HTMLElement} part @param {string} heading @param {Binding[]} bindings */
export function bindKeys(part, heading, bindings) {
  addHelp(heading, bindings);
  part.addEventListener("keydown", event => {
    const { target } = event;
    const isTaken = target instanceof Element && target.closest("input, select, dialog");
    if (isTaken || event.ctrlKey || event.metaKey || event.altKey) return;
    for (const [keys, , action] of bindings) {
      const which = keys.split(" ").indexOf(keyName(event));
      if (which < 0 || action(which) === false) continue;
      hideTip();
      event.preventDefault();
      event.stopPropagation();
      return;
    }
  });
}
