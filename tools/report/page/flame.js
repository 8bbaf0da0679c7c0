// SPDX-License-Identifier: MIT
// The flame graph of the chosen region, with its root at the top.
"use strict";

const LINE_PIXELS = 20;
const LEAST_PIXELS = 2;
const PADDING_PIXELS = 7;
const LEAST_CHARACTERS = 3;
/** @type {Map<Frame, HTMLElement>} */
const boxes = new Map();
/** @type {{root?: Frame, zoom?: Frame, cursor?: Frame}} */
const flame = {};

/** @param {number} count */
function samplesText(count) {
  return counted(count, isWait(place.event) ? "wait" : "sample");
}

/** @param {Frame} frame */
function describe(frame) {
  const { root } = flame;
  const tree = stackTree();
  const own = frame.inner.reduce((rest, inner) => rest - inner.samples, frame.samples);
  const isInside = root && root !== frame && weightOf(root) < weightOf(tree) && framesDownTo(frame).includes(root);
  return [
    samplesText(frame.samples) + (isRegion(frame) || frame.kind === "small" ? "" : ` (${countText(own)} self)`),
    ...isWait(place.event) || isClock(place.event) ? [timeText(frame.period)] : [],
    ...root && isInside ? [`${shareText(weightOf(frame) / weightOf(root))} of this region`] : [],
    `${shareText(weightOf(frame) / weightOf(tree))} of the profile`,
  ].join(", ");
}

/** @param {Frame} frame */
function tellOf(frame) {
  byId("frame").replaceChildren(...functionName(frame.name, frame.file), `: ${describe(frame)}`);
}

/**
 * The region that a frame stands for, if the table has it.
 * @param {Frame} frame
 */
function regionOfFrame(frame) {
  const tid = place.region && place.region.row.tid;
  return isRegion(frame) ? regionsByKey.get(keyOf(pathOfFrame(frame), tid)) : undefined;
}

/**
 * @param {Frame} frame
 * @param {{line: number, left: number, width: number}} spot
 * @param {{pixels: number, character: number}} scale
 */
function makeBox(frame, { line, left, width }, { pixels, character }) {
  const shift = isRegion(frame) ? 0 : [...frame.name.slice(-32)].reduce(
    (sum, letter) => (sum * 31 + letter.charCodeAt(0)) % 25, 0) - 12;
  const room = Math.floor((width * pixels - PADDING_PIXELS) / character);
  const box = make("div", {
    class: `kind-${frame.kind}`,
    style: `top: ${line * LINE_PIXELS}px; left: ${100 * left}%; width: ${100 * width}%; --shift: ${shift}`,
  }, room < LEAST_CHARACTERS ? "" : shortened(frame.name, room, isRegion(frame) ? differences.get(frame.name) : 0));
  boxes.set(frame, box);
  return box;
}

/** Above the zoomed frame are its callers, and the regions around the chosen one, as the way back. */
function drawFlame() {
  const { root, zoom } = flame;
  const area = byId("flame");
  const scale = { pixels: area.clientWidth, character: pixelsOfCharacter(area) };
  const drawn = document.createDocumentFragment();
  const around = (zoom ? framesDownTo(zoom).slice(0, -1) : []).filter((frame) => frame.outer || regionOfFrame(frame));
  const todo = zoom ? [{ frame: zoom, line: around.length, left: 0, width: 1 }] : [];
  let height = 0;
  boxes.clear();
  for (const [line, frame] of around.entries()) {
    drawn.appendChild(makeBox(frame, { line, left: 0, width: 1 }, scale)).classList.add("around");
  }
  for (const spot of todo) {
    let left = spot.left;
    drawn.append(makeBox(spot.frame, spot, scale));
    height = spot.line + 1;
    for (const frame of spot.frame.inner) {
      const width = spot.width * weightOf(frame) / weightOf(spot.frame);
      if (width * scale.pixels < LEAST_PIXELS) break;
      todo.push({ frame, line: spot.line + 1, left, width });
      left += width;
    }
  }
  area.replaceChildren(drawn);
  area.style.height = `${height * LINE_PIXELS}px`;
  byId("reset").toggleAttribute("disabled", zoom === root);
  if (zoom) moveCursor(zoom);
  else byId("frame").textContent = `${visible(place.event)}: ${samplesText(0)} here.`;
}

function showFlame() {
  const root = place.region && frameOfPath(place.region.row.path);
  flame.root = flame.zoom = root;
  for (const rank of numbersIn(place.zoom)) flame.zoom = (flame.zoom && flame.zoom.inner[rank]) || flame.zoom;
  drawIfChanged(drawFlame, root, flame.zoom, place.event, innerWidth);
  showMatches();
}

/** @param {Frame} frame */
function moveCursor(frame) {
  flame.cursor = frame;
  for (const [its, box] of boxes) box.classList.toggle("cursor", its === frame);
  tellOf(frame);
}

/**
 * What zooms to a frame. If it is a region's, or lies outside the chosen one, that region is chosen.
 * @param {Frame} frame
 * @returns {Partial<Place>}
 */
function zoomingTo(frame) {
  const chain = framesDownTo(frame);
  const stays = !regionOfFrame(frame) && flame.root && chain.includes(flame.root);
  const root = stays ? flame.root : [...chain].reverse().find(regionOfFrame);
  const region = root && regionOfFrame(root);
  if (!root || !region) return {};
  const ranks = chain.slice(chain.indexOf(root) + 1).map((step) => step.outer && step.outer.inner.indexOf(step));
  return { ...region === place.region ? {} : choosing(region), zoom: ranks.join(".") };
}

function revealCursor() {
  for (const box of byId("flame").querySelectorAll(".cursor")) box.scrollIntoView({ block: "nearest" });
}

/**
 * Beside a frame, even one that is too narrow to draw, are the others that its caller called.
 * @param {KeyboardEvent} event
 */
function moveInFlame(event) {
  const { root, cursor } = flame;
  if (!root || !cursor || event.altKey || event.ctrlKey || event.metaKey) return;
  const outer = cursor.outer && boxes.has(cursor.outer) ? cursor.outer : cursor;
  const beside = (/** @type {number} */ step) =>
    (outer !== cursor && outer.inner[outer.inner.indexOf(cursor) + step]) || cursor;
  const target = member({
    ArrowUp: outer, ArrowDown: cursor.inner[0] || cursor, ArrowLeft: beside(-1), ArrowRight: beside(1),
    Enter: cursor, Escape: root,
  }, event.key);
  if (!target) return;
  event.preventDefault();
  if (!event.key.startsWith("Arrow")) go(zoomingTo(target));
  else if (!boxes.has(target)) adjust(zoomingTo(target));
  moveCursor(target);
  revealCursor();
}

function setUpFlame() {
  const area = byId("flame");
  const frameAt = (/** @type {Event} */ event) => [...boxes.keys()].find((frame) => boxes.get(frame) === event.target);
  area.onclick = (event) => {
    const frame = frameAt(event);
    if (frame) go(zoomingTo(frame));
  };
  area.onmouseover = (event) => {
    const frame = frameAt(event);
    if (!frame) return;
    tellOf(frame);
    /** @type {HTMLElement} */ (event.target).title = `${visible(frame.name)}\n${describe(frame)}`;
  };
  area.onkeydown = moveInFlame;
  byId("reset").onclick = () => {
    go({ zoom: "" });
    area.focus();
  };
}
