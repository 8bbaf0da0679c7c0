// SPDX-License-Identifier: MIT
// Makes a region's stacks start at the function that opened it. A profile does not say which that was.
"use strict";

/** No region is opened in these. */
const SYSTEM_FILE = /^(\[|ld[-.]|lib(c|m|pthread|gcc_s|gomp|omp|stdc\+\+|c\+\+)[-.])/;
/** A few samples are taken a moment after the function has returned. */
const NEARLY_ALL = 0.9;

/** @param {Frame} frame */
function functionOf(frame) {
  return `${frame.kind}/${frame.file}/${frame.name}`;
}

/** @param {Frame} frame */
function isProgram(frame) {
  return frame.kind === "user" && !/^\[unknown]$|@plt$/.test(frame.name) && !SYSTEM_FILE.test(frame.file);
}

/**
 * @param {Frame[]} frames
 * @param {(frame: Frame) => number} amount
 */
function sumOf(frames, amount) {
  return frames.reduce((sum, frame) => sum + amount(frame), 0);
}

/**
 * @param {Frame[]} frames
 * @returns {Frame[][]} Those of one function together, the heaviest group first.
 */
function byFunction(frames) {
  /** @type {Map<string, Frame[]>} */
  const groups = new Map();
  for (const frame of frames) {
    const group = groups.get(functionOf(frame)) || [];
    group.push(frame);
    groups.set(functionOf(frame), group);
  }
  return [...groups.values()].sort((a, b) => sumOf(b, weightOf) - sumOf(a, weightOf));
}

/**
 * @param {Frame} frame
 * @returns {Frame[]} The nearest first.
 */
function callersOf(frame) {
  const callers = [];
  for (let at = frame.outer; at && !isRegion(at); at = at.outer) callers.push(at);
  return callers;
}

/**
 * The functions that hold a marker, or have the region's name. One that is on fewer of the region's stacks than
 * such a caller of it was called inside the region, and its marker is another region's.
 * @param {Frame} region
 * @returns {Frame[]} Outer before inner.
 */
function knownOpeners(region) {
  const mayOpen = (/** @type {Frame} */ frame) => frame.hasMarker || frame.name === region.name ||
    (frame.name.startsWith(region.name) && /^(\.[a-z_]+(\.\d+)?)+$/.test(frame.name.slice(region.name.length)));
  /** @type {Frame[]} */
  const candidates = [];
  walk(region.inner.filter((frame) => !isRegion(frame)), (frame) => {
    if (mayOpen(frame) && !callersOf(frame).some((caller) => caller.name === frame.name)) candidates.push(frame);
  });
  const weights = new Map(byFunction(candidates).map((group) => [functionOf(group[0]), sumOf(group, weightOf)]));
  const weight = (/** @type {Frame} */ frame) => weights.get(functionOf(frame)) || 0;
  return candidates.filter((frame) => callersOf(frame).every((caller) => weight(frame) >= NEARLY_ALL * weight(caller)));
}

/**
 * With no debug information, the opener is still on all of the region's stacks. It is taken to be the last function
 * of the program that they begin with, and that calls more of the program. Stacks with another outermost
 * function than most are broken, or of other threads, and do not count.
 * @param {Frame} region
 */
function likelyOpeners(region) {
  const samples = (/** @type {Frame} */ frame) => frame.samples;
  /** @type {Frame[]} */
  let rest = [];
  /** @type {Frame[][]} */
  const shared = [];
  let callsMore = false;
  walk([region], (frame) => isRegion(frame) || !rest.push(frame));
  for (let [group] = byFunction(rest); group;) {
    if (isProgram(group[0])) shared.push(group);
    rest = group.flatMap((frame) => frame.inner);
    const whole = sumOf(group, samples);
    [group] = byFunction(rest).filter((next) => sumOf(next, samples) === whole);
  }
  walk(rest, (frame) => !(callsMore = callsMore || isProgram(frame)));
  return (shared[shared.length - (callsMore ? 1 : 2)] || []).filter(
    (frame) => (callersOf(frame).pop() || frame).outer === region);
}

/**
 * Makes one frame of each function in a region, and likewise inside those.
 * @param {Frame} region
 */
function mergeCalls(region) {
  for (const todo = [region]; todo.length;) {
    const outer = /** @type {Frame} */ (todo.pop());
    outer.inner = byFunction(outer.inner).map(([first, ...others]) => {
      for (const other of others) {
        first.samples += other.samples;
        first.period += other.period;
        first.inner = first.inner.concat(other.inner);
      }
      if (others.length) todo.push(first);
      first.outer = outer;
      return first;
    });
  }
}

/** @param {Frame} region */
function dropCallers(region) {
  if (region.inner.every(isRegion)) return;
  const known = knownOpeners(region);
  for (const opener of known.length ? known : likelyOpeners(region)) {
    const callers = callersOf(opener);
    for (const caller of callers) {
      caller.samples -= opener.samples;
      caller.period -= opener.period;
      caller.inner = caller.inner.filter((frame) => frame !== opener && frame.samples);
    }
    if (callers.length) region.inner.push(opener);
    opener.outer = region;
  }
  region.inner = region.inner.filter((frame) => frame.samples);
  mergeCalls(region);
}
