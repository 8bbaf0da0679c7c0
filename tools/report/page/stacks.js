// SPDX-License-Identifier: MIT
// The tree of stacks that the flame graph draws. flames.h describes its data.
"use strict";

/**
 * @typedef {{name: string, file: string, kind: string, samples: number, period: number,
 *   hasMarker?: number, outer?: Frame, inner: Frame[]}} Frame
 */

const KINDS = ["user", "kernel", "region"];
/** @type {Map<string, Frame>} */
const trees = new Map();

/** @param {Frame} frame */
function weightOf(frame) {
  return frame.period || frame.samples;
}

/** @param {Frame} frame */
function isRegion(frame) {
  return frame.kind === "region";
}

/**
 * Stacks can be too deep for recursion.
 * @param {Frame[]} roots
 * @param {(frame: Frame) => boolean | void} visit Returns false to leave out what is inside.
 */
function walk(roots, visit) {
  for (const todo = [...roots].reverse(); todo.length;) {
    const frame = /** @type {Frame} */ (todo.pop());
    if (visit(frame) === false) continue;
    for (let i = frame.inner.length; i--;) todo.push(frame.inner[i]);
  }
}

/** @returns {Frame} */
function readTree() {
  const { frames, events } = data.flames || { frames: [], events: {} };
  const numbers = member(events, place.event) || [];
  /** @type {Frame[]} */
  const chain = [{ name: "(whole profile)", file: "", kind: "region", samples: 0, period: 0, inner: [] }];
  for (let at = 0; at < numbers.length; at += 4) {
    const [name, file, kind, hasMarker] = frames[numbers[at]] || ["(too small to keep)", "", -1, 0];
    const depth = numbers[at + 1];
    const frame = {
      name, file, kind: KINDS[kind] || "small", samples: numbers[at + 2], period: numbers[at + 3],
      hasMarker, outer: chain[depth], inner: [],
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

/** The whole profile's, for the chosen event. */
function stackTree() {
  const key = `${place.callers}/${place.event}`;
  const known = trees.get(key);
  if (known) return known;
  const tree = readTree();
  walk(place.callers ? [] : tree.inner, (frame) => {
    if (isRegion(frame)) dropCallers(frame);
    return isRegion(frame);
  });
  walk([tree], (frame) => void frame.inner.sort((a, b) => weightOf(b) - weightOf(a)));
  trees.set(key, tree);
  return tree;
}

/**
 * @param {string[]} path
 * @returns {Frame | undefined} None, if the region has no sample.
 */
function frameOfPath(path) {
  /** @type {Frame | undefined} */
  let frame = stackTree();
  for (const name of path) frame = frame && frame.inner.find((inner) => isRegion(inner) && inner.name === name);
  return frame && frame.samples ? frame : undefined;
}

/**
 * @param {Frame} frame
 * @returns {Frame[]} From the whole profile's to the frame itself.
 */
function framesDownTo(frame) {
  const chain = [];
  for (let at = /** @type {Frame | undefined} */ (frame); at; at = at.outer) chain.push(at);
  return chain.reverse();
}

/**
 * Of the innermost region that it is, or lies in.
 * @param {Frame} frame
 */
function pathOfFrame(frame) {
  return framesDownTo(frame).slice(1).filter(isRegion).map((region) => region.name);
}
