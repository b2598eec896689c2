// What view/page.c writes into the page.

/**
 * @typedef {{rows: number, cells: string}} Packed
 *
 * @typedef {object} Timeline
 * @property {string} event
 * @property {boolean} isTime
 * @property {boolean} isWall
 * @property {number} duration
 * @property {number} interval between the clock's samples
 * @property {Packed} frames name, module, file, line, kind, whether it is inlined
 * @property {Packed} stacks parent, frame
 * @property {Packed} threads name, pid, tid
 * @property {Packed} samples time, weight, stack, thread, state, waker plus one
 * @property {Packed} wakers stack, thread
 * @property {Packed} losses time, count
 *
 * @typedef {object} SourceLine
 * @property {string} file
 * @property {number} number
 * @property {number} weight
 * @property {string} [text]
 * @property {string} [doubt] why the text is missing, to follow the file's name
 *
 * @typedef {object} Instruction
 * @property {string} address
 * @property {string} text
 * @property {number} weight
 * @property {number} [line] its index in the lines
 * @property {number} [landing] the index of the instruction that it jumps to
 * @property {string} [inlined] the function that it was inlined from
 *
 * @typedef {object} Listing
 * @property {string} name
 * @property {string} module
 * @property {number} weight
 * @property {number} undecoded how many instructions are only bytes
 * @property {string} [fault] why the instructions are only addresses
 * @property {string} [hint]
 * @property {SourceLine[]} lines
 * @property {Instruction[]} instructions
 *
 * @typedef {object} Code
 * @property {Listing[]} listings the heaviest first
 * @property {number} weight of all the samples on a CPU
 *
 * @typedef {object} Data
 * @property {string} title
 * @property {string} notes
 * @property {Timeline} timeline
 * @property {Timeline} [baseline]
 * @property {Code} [code]
 * @property {string[]} texts which the tables refer to by number
 */

const DIGIT_VALUES = new Uint8Array(128);
[..."ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"].forEach((digit, value) => {
  DIGIT_VALUES[digit.charCodeAt(0)] = value;
});

/**
 * A table's columns. Shifts would keep only 32 bits of a cell, so this multiplies.
 * @param {Packed} table
 * @param {number} width
 */
export function unpack({ rows, cells }, width) {
  const columns = Array.from({ length: width }, () => new Float64Array(rows));
  const above = new Float64Array(width);
  for (let row = 0, at = 0; row < rows; row++) {
    for (let column = 0; column < width; column++) {
      let digit = DIGIT_VALUES[cells.charCodeAt(at++)];
      const isNegative = digit & 1;
      let size = (digit & 31) >> 1;
      for (let scale = 16; digit & 32; scale *= 32) {
        digit = DIGIT_VALUES[cells.charCodeAt(at++)];
        size += (digit & 31) * scale;
      }
      columns[column][row] = above[column] += isNegative ? -size : size;
    }
  }
  return columns;
}
