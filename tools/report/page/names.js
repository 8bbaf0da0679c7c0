// SPDX-License-Identifier: MIT
// Fits long names into little room. C++ names begin alike, so they are cut in the middle.
"use strict";

/** The characters that each way of cutting needs, for its parts to be readable. */
const LEAST_FOR_A_SCRAP = 5;
const LEAST_FOR_TWO_PARTS = 16;
const LEAST_FOR_THREE_PARTS = 32;

/**
 * For each name, the index of the character by which it differs from the one most like it.
 * @param {string[]} names
 */
function findDifferences(names) {
  const sorted = [...new Set(names)].sort();
  const shared = (/** @type {string} */ name, other = "") => {
    let length = 0;
    while (length < name.length && name[length] === other[length]) length++;
    return [...visible(name.slice(0, length))].length;
  };
  return new Map(sorted.map((name, i) => [name, Math.max(shared(name, sorted[i - 1]), shared(name, sorted[i + 1]))]));
}

/**
 * @param {string} name
 * @param {number} room In characters.
 * @param {number} differsAt The part around this character is kept.
 */
function shortened(name, room, differsAt = 0) {
  const text = visible(name);
  if (text.length <= room) return text;
  const all = [...text];
  const part = (/** @type {number} */ from, /** @type {number} */ count) => all.slice(from, from + count).join("");
  const around = (/** @type {number} */ count) =>
    part(Math.max(Math.min(differsAt - Math.floor(0.7 * count), all.length - count), 0), count);
  if (all.length <= room) return text;
  const head = room < LEAST_FOR_TWO_PARTS ? room - 1 : Math.floor(room / 3);
  const tail = room - 1 - head;
  if (differsAt + 2 < head || (tail && differsAt - 2 > all.length - tail) || differsAt < 3) {
    return `${part(0, head)}\u2026${part(all.length - tail, tail)}`;
  }
  if (room < LEAST_FOR_THREE_PARTS) {
    return differsAt + 3 < room || room < LEAST_FOR_A_SCRAP ? `${part(0, room - 1)}\u2026`
      : differsAt + 0.6 * room >= all.length ? `\u2026${part(all.length - room + 1, room - 1)}`
        : `\u2026${around(room - 2)}\u2026`;
  }
  const end = Math.floor(room / 3);
  const first = Math.floor(room / 6);
  const middle = room - first - end - 2;
  if (differsAt - 0.7 * middle <= first + 1) return `${part(0, room - 1 - end)}\u2026${part(all.length - end, end)}`;
  if (differsAt + 0.3 * middle >= all.length - end - 2) {
    return `${part(0, first)}\u2026${part(all.length - (room - 1 - first), room - 1 - first)}`;
  }
  return `${part(0, first)}\u2026${around(middle)}\u2026${part(all.length - end, end)}`;
}

/** @param {HTMLElement} parent Where a name would stand. */
function pixelsOfCharacter(parent) {
  const probe = parent.appendChild(make("span", { class: "name probe" }, "0".repeat(100)));
  const pixels = probe.getBoundingClientRect().width / 100;
  probe.remove();
  return pixels || 1;
}
