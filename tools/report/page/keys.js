// SPDX-License-Identifier: MIT
// Many small controls as one stop of the Tab key.
"use strict";

/**
 * Left and right move along a line. Up and down go to the nearest one in another.
 * @param {HTMLElement} area
 * @param {HTMLElement[][]} allLines
 */
function walkWithArrows(area, allLines) {
  const lines = allLines.filter((line) => line.length);
  const makeStop = (/** @type {EventTarget?} */ stop) => {
    for (const element of lines.flat()) element.tabIndex = element === stop ? 0 : -1;
  };
  if (!lines.length) return;
  makeStop(lines[0][0]);
  area.addEventListener("focusin", (event) => makeStop(event.target));
  area.onkeydown = (event) => {
    const from = /** @type {HTMLElement} */ (event.target);
    const at = lines.findIndex((line) => line.includes(from));
    if (at < 0 || event.altKey || event.ctrlKey || event.metaKey) return;
    const line = lines[at];
    const distance = (/** @type {HTMLElement} */ element) => Math.abs(element.offsetLeft - from.offsetLeft);
    const nearest = (other = line) => other.reduce((best, next) => distance(next) < distance(best) ? next : best);
    const target = member({
      ArrowLeft: line[line.indexOf(from) - 1] || from, ArrowRight: line[line.indexOf(from) + 1] || from,
      ArrowUp: nearest(lines[at - 1]), ArrowDown: nearest(lines[at + 1]), Home: line[0], End: line[line.length - 1],
    }, event.key);
    if (!target) return;
    event.preventDefault();
    target.focus();
  };
}
