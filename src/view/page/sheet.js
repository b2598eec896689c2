// A drawing of any height in a box that scrolls. The canvas covers only what is in view.
import { clamp, element, hideTip } from "./dom.js";
import { colour } from "./theme.js";

export class Sheet {
  /** @param {HTMLElement} box @param {() => void} draw */
  constructor(box, draw) {
    this.box = box;
    this.canvas = document.createElement("canvas");
    this.pen = /** @type {CanvasRenderingContext2D} */ (this.canvas.getContext("2d"));
    this.spacer = element("div", "", this.canvas);
    box.append(this.spacer);
    box.addEventListener("scroll", hideTip);
    box.addEventListener("pointerleave", hideTip);
    for (const type of ["scroll", "focus", "blur"]) box.addEventListener(type, draw);
    // Drawing may resize the box, which its observer may not do.
    new ResizeObserver(() => requestAnimationFrame(draw)).observe(box);
  }

  get width() {
    return this.box.clientWidth;
  }

  get showsCursor() {
    return this.box.matches(":focus-visible");
  }

  /** @param {number} height */
  setExtent(height) {
    this.spacer.style.height = `${height}px`;
  }

  /** Clears it, and gives the part in view. The pen then works in the drawing's coordinates. */
  begin() {
    const { clientWidth: width, clientHeight: height } = this.box;
    this.canvas.width = Math.round(width * devicePixelRatio);
    this.canvas.height = Math.round(height * devicePixelRatio);
    Object.assign(this.canvas.style, { width: `${width}px`, height: `${height}px` });
    const top = Math.round(this.box.scrollTop);
    this.pen.scale(devicePixelRatio, devicePixelRatio);
    this.pen.translate(0, -top);
    this.pen.font = `12px ${colour("font")}`;
    this.pen.textBaseline = "middle";
    return { top, bottom: top + height };
  }

  /** @param {string} name of a colour @param {number[]} area left, top, width and height */
  fill(name, [left, top, width, height]) {
    this.pen.fillStyle = colour(name);
    this.pen.fillRect(left, top, width, height);
  }

  /** @param {string} name of a colour @param {number[]} area */
  outline(name, [left, top, width, height]) {
    this.pen.strokeStyle = colour(name);
    this.pen.lineWidth = 2;
    this.pen.strokeRect(left + 1, top + 1, Math.max(width - 2, 0), height - 2);
  }

  /** @param {string} name of a colour @param {string} text @param {number} x @param {number} y */
  write(name, text, x, y) {
    this.pen.fillStyle = colour(name);
    this.pen.fillText(text, x, y);
  }

  /** @param {string} text */
  measure(text) {
    return this.pen.measureText(text).width;
  }

  /**
   * As much of a text as there is room for.
   * @param {string} text @param {number} room
   */
  fit(text, room) {
    if (text.length < room && this.measure(text) <= room) return text;
    let low = 0;
    for (let high = Math.min(text.length, room >> 1); low < high;) {
      const middle = (low + high + 1) >> 1;
      if (this.measure(`${text.slice(0, middle)}…`) <= room) low = middle;
      else high = middle - 1;
    }
    return low < 2 ? "" : `${text.slice(0, low)}…`;
  }

  /** @param {MouseEvent} event */
  pointOf({ clientX, clientY }) {
    const { left, top } = this.box.getBoundingClientRect();
    return { x: clientX - left, y: clientY - top + this.box.scrollTop };
  }

  /**
   * Scrolls as little as will show this.
   * @param {number} top @param {number} bottom
   */
  reveal(top, bottom) {
    this.box.scrollTop = clamp(this.box.scrollTop, bottom - this.box.clientHeight, top);
  }
}
