// SPDX-License-Identifier: MIT
// The flame graph of the chosen region, with its root at the top. flames.h describes its data.
"use strict";

/**
 * @typedef {{name: string, file: string, kind: string, samples: number, period: number,
 *   outer?: Frame, inner: Frame[]}} Frame
 */

const KINDS = ["user", "kernel", "region"];
const LINE_PIXELS = 20;
const LEAST_PIXELS = 2;
const PIXELS_FOR_TEXT = 24;
/** @type {Map<string, Frame>} */
const trees = new Map();
/** @type {Map<Element, Frame>} */
const boxes = new Map();
/** @type {{root?: Frame, zoom?: Frame, cursor?: Frame}} */
const flame = {};

/** @param {Frame} frame */
function weightOf(frame) {
  return frame.period || frame.samples;
}

/** @returns {Frame} */
function readTree() {
  const { frames, events } = data.flames || { frames: [], events: {} };
  const numbers = member(events, choice.event) || [];
  /** @type {Frame[]} */
  const chain = [{ name: "(whole profile)", file: "", kind: "region", samples: 0, period: 0, inner: [] }];
  for (let at = 0; at < numbers.length; at += 4) {
    const [name, file, kind] = frames[numbers[at]] || ["(too small to keep)", "", -1];
    const depth = numbers[at + 1];
    const frame = {
      name, file, kind: KINDS[kind] || "small", samples: numbers[at + 2], period: numbers[at + 3],
      outer: chain[depth], inner: [],
    };
    chain[depth].inner.push(frame);
    chain[depth + 1] = frame;
    if (!depth) {
      chain[0].samples += frame.samples;
      chain[0].period += frame.period;
    }
  }
  return chain[0];
}

/** @param {string[]} path */
function findFrame(path) {
  /** @type {Frame | undefined} */
  let frame = trees.get(choice.event) || readTree();
  trees.set(choice.event, frame);
  for (const name of path) {
    frame = frame && frame.inner.find((inner) => inner.kind === "region" && inner.name === name);
  }
  return frame;
}

/** @param {Frame} frame */
function describe(frame) {
  const isWait = !member(report.events, choice.event);
  const own = frame.inner.reduce((rest, inner) => rest - inner.samples, frame.samples);
  return [
    counted(frame.samples, isWait ? "wait" : "sample"),
    ...isWait || isClock(choice.event) ? [timeText(frame.period)] : [],
    `${shareText(weightOf(frame) / weightOf(flame.root || frame))} of the region`,
    ...frame.kind === "region" || frame.kind === "small" ? [] : [`${countText(own)} in itself`],
  ].join(", ");
}

/** @param {Frame} frame */
function tellOf(frame) {
  byId("frame").replaceChildren(nameOf(frame.name),
    make("span", { class: "faint" }, frame.file ? ` (${visible(frame.file)})` : ""), `: ${describe(frame)}`);
}

function searchText() {
  return /** @type {HTMLInputElement} */ (byId("search")).value.toLowerCase();
}

/**
 * @param {Frame} frame
 * @param {string} text
 */
function isMatch(frame, text) {
  return text !== "" && frame.kind !== "small" && visible(frame.name).toLowerCase().includes(text);
}

/** A sample counts once, however many of its frames match. */
function countMatches() {
  const text = searchText();
  if (!text || !flame.root) return "";
  const found = { samples: 0, weight: 0, complete: true };
  for (const todo = [flame.root]; todo.length;) {
    const frame = /** @type {Frame} */ (todo.pop());
    if (isMatch(frame, text)) {
      found.samples += frame.samples;
      found.weight += weightOf(frame);
    } else {
      found.complete = found.complete && frame.kind !== "small";
      for (const inner of frame.inner) todo.push(inner);
    }
  }
  return `${found.complete ? "" : "at least "}${shareText(found.weight / weightOf(flame.root))} of the region, ` +
    counted(found.samples, member(report.events, choice.event) ? "sample" : "wait");
}

/**
 * @param {Frame} frame
 * @param {{line: number, left: number, width: number, pixels: number, text: string}} place
 */
function makeBox(frame, { line, left, width, pixels, text }) {
  const shift = frame.kind === "region" ? 0 : [...frame.name.slice(0, 32)].reduce(
    (sum, character) => (sum * 31 + character.charCodeAt(0)) % 25, 0) - 12;
  const box = make("div", {
    class: `kind-${frame.kind}${isMatch(frame, text) ? " match" : ""}`,
    style: `top: ${line * LINE_PIXELS}px; left: ${100 * left}%; width: ${100 * width}%; --shift: ${shift}`,
  }, width * pixels >= PIXELS_FOR_TEXT ? visible(frame.name) : "");
  boxes.set(box, frame);
  return box;
}

function drawFlame() {
  const { root, zoom } = flame;
  const area = byId("flame");
  const whole = { left: 0, width: 1, pixels: area.clientWidth, text: searchText() };
  const drawn = document.createDocumentFragment();
  /** @type {Frame[]} */
  const around = [];
  let height = 0;
  boxes.clear();
  for (let frame = zoom; frame && frame.outer && frame !== root; frame = frame.outer) around.unshift(frame.outer);
  around.forEach((frame, line) => drawn.appendChild(makeBox(frame, { ...whole, line })).classList.add("around"));
  const todo = zoom ? [{ ...whole, frame: zoom, line: around.length }] : [];
  for (const place of todo) {
    let left = place.left;
    drawn.append(makeBox(place.frame, place));
    height = place.line + 1;
    for (const frame of place.frame.inner.sort((a, b) => weightOf(b) - weightOf(a))) {
      const width = place.width * weightOf(frame) / weightOf(place.frame);
      if (width * whole.pixels < LEAST_PIXELS) break;
      todo.push({ ...whole, frame, line: place.line + 1, left, width });
      left += width;
    }
  }
  area.replaceChildren(drawn);
  area.style.height = `${height * LINE_PIXELS}px`;
  area.classList.toggle("searching", whole.text !== "");
  byId("matches").textContent = countMatches();
  byId("reset").toggleAttribute("disabled", zoom === root);
  if (flame.cursor) moveCursor(flame.cursor);
  else byId("frame").textContent = `This region has nothing of ${visible(choice.event) || "any event"}.`;
}

/** @param {Frame} frame */
function moveCursor(frame) {
  flame.cursor = frame;
  for (const [box, its] of boxes) box.classList.toggle("cursor", its === frame);
  tellOf(frame);
}

/** @param {Frame | undefined} frame */
function zoomTo(frame) {
  flame.zoom = flame.cursor = frame;
  drawFlame();
}

/** @param {Row} row */
function showFlame(row) {
  const root = findFrame(row.path);
  byId("flame-card").hidden = !data.flames;
  flame.root = root && root.samples ? root : undefined;
  zoomTo(flame.root);
}

/**
 * Beside a frame, even one that is too narrow to draw, are the others that its caller called.
 * @param {KeyboardEvent} event
 */
function moveInFlame(event) {
  const { root, cursor } = flame;
  if (!root || !cursor || event.altKey || event.ctrlKey || event.metaKey) return;
  const outer = (cursor !== root && cursor.outer) || cursor;
  const beside = (/** @type {number} */ step) =>
    (outer !== cursor && outer.inner[outer.inner.indexOf(cursor) + step]) || cursor;
  const target = member({
    ArrowUp: outer, ArrowDown: cursor.inner[0] || cursor, ArrowLeft: beside(-1), ArrowRight: beside(1),
    Enter: cursor, Escape: root,
  }, event.key);
  if (!target) return;
  event.preventDefault();
  if (event.key.startsWith("Arrow") && [...boxes.values()].includes(target)) moveCursor(target);
  else zoomTo(target);
  for (const box of byId("flame").querySelectorAll(".cursor")) box.scrollIntoView({ block: "nearest" });
}

function setUpFlame() {
  const area = byId("flame");
  const frameAt = (/** @type {Event} */ event) => boxes.get(/** @type {Element} */ (event.target));
  area.onclick = (event) => zoomTo(frameAt(event) || flame.zoom);
  area.onmouseover = (event) => {
    const frame = frameAt(event);
    if (!frame) return;
    tellOf(frame);
    /** @type {HTMLElement} */ (event.target).title = `${visible(frame.name)}\n${describe(frame)}`;
  };
  area.onkeydown = moveInFlame;
  byId("reset").onclick = () => {
    zoomTo(flame.root);
    area.focus();
  };
  byId("search").oninput = drawFlame;
  window.onresize = drawFlame;
  document.onkeydown = (event) => {
    if (event.key !== "/" || event.target === byId("search") || !data.flames) return;
    event.preventDefault();
    byId("search").focus();
  };
}
