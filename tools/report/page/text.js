// SPDX-License-Identifier: MIT
// Numbers and names as text, and the elements that hold them. Nothing here parses HTML.
"use strict";

/** @typedef {Node | string} Content */

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @param {string} tag
 * @param {Record<string, string | number | boolean>} attributes
 * @param {...Content} contents
 */
function make(tag, attributes = {}, ...contents) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  element.append(...contents);
  return element;
}

/**
 * Spells out control characters, and those that would reorder what follows.
 * @param {string} name
 */
function visible(name) {
  return name.replace(/[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu, (character) => {
    const code = character.charCodeAt(0);
    return code < 256 ? `\\x${code.toString(16).padStart(2, "0")}` : `\\u${code.toString(16)}`;
  });
}

/** @param {string} name */
function nameOf(name) {
  return make("span", { class: "name" }, visible(name));
}

const exactly = new Intl.NumberFormat("en-US", { maximumFractionDigits: 2 });
const briefly = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 3 });

/** @param {number} count */
function countText(count) {
  return (Math.abs(count) < 1 ? briefly : exactly).format(count);
}

/** @param {number} nanoseconds */
function timeText(nanoseconds) {
  const units = ["ns", "\u00b5s", "ms", "s"];
  let value = nanoseconds;
  let unit = 0;
  for (; unit + 1 < units.length && Math.abs(value) >= 999.5; unit++) value /= 1000;
  const size = Math.abs(value);
  return `${value.toFixed(!unit || size >= 99.95 ? 0 : size >= 9.995 ? 1 : 2)} ${units[unit]}`;
}

/** @param {number} share */
function shareText(share) {
  return `${(100 * share).toFixed(share && share < 0.001 ? 3 : 1)}%`;
}

/**
 * @param {number} count
 * @param {string} noun
 */
function counted(count, noun) {
  return `${countText(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {string} event */
function isClock(event) {
  return /cpu-clock|task-clock|_time$/.test(event);
}

/** @param {number} share */
function meter(share) {
  const width = 100 * Math.min(Math.max(share, 0), 1);
  return make("span", { class: "meter" }, make("span", { style: `width: ${width}%` }));
}

/** @param {...Content} contents */
function hint(...contents) {
  return make("p", { class: "hint" }, ...contents);
}

/** @param {string} command */
function code(command) {
  return make("code", {}, command);
}

/**
 * A table whose last column is words, and takes the room that is left.
 * @param {string[]} headings
 * @param {(Content | Content[])[][]} lines
 */
function smallTable(headings, lines) {
  const last = headings.length - 1;
  const head = headings.map((text, i) => make("th", i === last ? { class: "left" } : {}, text));
  const body = lines.map((cells) => make("tr", {}, ...cells.map(
    (cell, i) => make("td", i === last ? { class: "wide" } : {}, ...[cell].flat()))));
  return make("div", { class: "scroll" },
    make("table", {}, make("thead", {}, make("tr", {}, ...head)), make("tbody", {}, ...body)));
}

/**
 * @param {HTMLElement} list
 * @param {[string, string | undefined][]} pairs Those without a value are left out.
 */
function fillList(list, pairs) {
  list.replaceChildren(...pairs.flatMap(([term, value]) =>
    value ? [make("div", {}, make("dt", {}, term), make("dd", {}, visible(value)))] : []));
}
