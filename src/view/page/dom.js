// The only ways in which the page makes elements. A string always becomes a text node.

/** @param {string} id */
export function byId(id) {
  const found = document.getElementById(id);
  if (!found) throw new Error(`the page has no #${id}`);
  return found;
}

/**
 * Firefox does not scroll for focus() while a sliver of the element is in view.
 * @param {string} id
 */
export function visit(id) {
  byId(id).scrollIntoView({ block: "nearest" });
  byId(id).focus();
}

/** @param {string} tag @param {string} className @param {...(Node | string)} children */
export function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

/** @param {() => void} action @param {...(Node | string)} children */
export function button(action, ...children) {
  const made = element("button", "", ...children);
  made.addEventListener("click", action);
  return made;
}

/** @param {Element} target @param {boolean} isPressed */
export function setPressed(target, isPressed) {
  target.setAttribute("aria-pressed", String(isPressed));
}

/**
 * A square in the colour of a kind of frame, or of a state.
 * @param {string} kind
 */
export function swatch(kind) {
  const made = element("i", "swatch");
  made.style.background = `var(--${kind})`;
  return made;
}

/** @param {{name: string, kind: string}} func */
export function nameTag({ name, kind }) {
  const made = element("span", "name", swatch(kind), name);
  made.title = name;
  return made;
}

/**
 * Shows lines beside the pointer. The first is their heading.
 * @param {MouseEvent} event @param {string[]} lines
 */
export function showTip({ clientX, clientY }, lines) {
  const tip = byId("tip"), { clientWidth, clientHeight } = document.documentElement;
  tip.hidden = !lines.length;
  if (tip.hidden) return;
  tip.replaceChildren(...lines.filter(Boolean).map(line => element("div", "", line)));
  const left = Math.max(Math.min(clientX + 14, clientWidth - tip.offsetWidth - 8), 0);
  const fitsBelow = clientY + tip.offsetHeight + 24 < clientHeight;
  const top = fitsBelow ? clientY + 18 : Math.max(clientY - tip.offsetHeight - 10, 0);
  tip.style.transform = `translate(${left}px, ${top}px)`;
}

export function hideTip() {
  byId("tip").hidden = true;
}

/** @param {number} value @param {number} least @param {number} most */
export function clamp(value, least, most) {
  return Math.max(Math.min(value, most), least);
}
