// SPDX-License-Identifier: MIT
// Finds functions and regions in the stacks of the whole profile, and leads from one match to the next.
"use strict";

/**
 * The stops are the matches, but for those inside another of the same name. The holders have a match inside.
 * @typedef {{tree?: Frame, text: string, matches: Set<Frame>, holders: Set<Frame>, stops: Frame[],
 *   regions: Set<string>}} Found
 */

/** @type {Found} */
let found = { text: "", matches: new Set(), holders: new Set(), stops: [], regions: new Set() };

function search() {
  const text = place.search.trim().toLowerCase();
  const tree = text ? stackTree() : undefined;
  if (found.tree === tree && found.text === text) return found;
  /** @type {Map<string, boolean>} */
  const verdicts = new Map();
  found = { tree, text, matches: new Set(), holders: new Set(), stops: [], regions: new Set() };
  walk(tree ? tree.inner : [], (frame) => {
    if (!verdicts.has(frame.name)) verdicts.set(frame.name, visible(frame.name).toLowerCase().includes(text));
    if (frame.kind === "small" || !verdicts.get(frame.name)) return;
    let outer = frame.outer;
    found.matches.add(frame);
    while (outer && outer.name !== frame.name) outer = outer.outer;
    if (!outer || outer.kind !== frame.kind) found.stops.push(frame);
    for (outer = frame.outer; outer && !found.holders.has(outer); outer = outer.outer) found.holders.add(outer);
  });
  found.stops.sort((a, b) => weightOf(b) - weightOf(a));
  found.regions = new Set([...found.matches, ...found.holders].filter(isRegion).map(
    (frame) => keyOf(pathOfFrame(frame))));
  return found;
}

/** The keys of those that are a match, or have one inside. */
function regionsWithMatches() {
  return search().regions;
}

/**
 * A sample counts once, however many of its frames match.
 * @param {Frame} root
 * @param {string} whole
 */
function matchedShare(root, whole) {
  const { matches } = search();
  const sum = { samples: 0, weight: 0, complete: true };
  walk([root], (frame) => {
    sum.complete = sum.complete && frame.kind !== "small";
    if (!matches.has(frame)) return true;
    sum.samples += frame.samples;
    sum.weight += weightOf(frame);
    return false;
  });
  if (!sum.samples && sum.complete) return `none in ${whole}`;
  return `${sum.complete ? "" : "at least "}${shareText(sum.weight / weightOf(root))} of ${whole} ` +
    `(${samplesText(sum.samples)})`;
}

function matchesText() {
  const { tree, text, stops } = search();
  const { root, cursor } = flame;
  if (!tree) return "";
  if (!stops.length) {
    const isElsewhere = !place.callers && data.flames &&
      data.flames.frames.some(([name]) => visible(name).toLowerCase().includes(text));
    return isElsewhere ? "No match. Try with Callers, or another event." : "No match in the profile.";
  }
  const at = cursor ? stops.indexOf(cursor) : -1;
  const shares = [
    ...!root ? ["none in this region"] : weightOf(root) < weightOf(tree) ? [matchedShare(root, "this region")] : [],
    matchedShare(tree, "the profile")];
  const count = `${countText(stops.length)} ${stops.length === 1 ? "match" : "matches"}`;
  return `${at < 0 ? "" : `${countText(at + 1)} of `}${count}: ${shares.join(", ")}`;
}

/** A match that is too narrow to draw, or is outside the zoom, shows in the nearest frame that is drawn. */
function showMatches() {
  const { text, matches, holders, stops } = search();
  const isHidden = (/** @type {Frame} */ frame) => !boxes.has(frame) && (matches.has(frame) || holders.has(frame));
  for (const [frame, box] of boxes) {
    box.classList.toggle("match", matches.has(frame));
    box.classList.toggle("holds", holders.has(frame) && frame.inner.some(isHidden));
  }
  byId("flame").classList.toggle("searching", text !== "");
  byId("matches").textContent = matchesText();
  for (const id of ["previous", "next"]) byId(id).toggleAttribute("disabled", !stops.length);
}

/** @param {number} step */
function goToMatch(step) {
  const { stops } = search();
  const { root, cursor } = flame;
  const at = cursor ? stops.indexOf(cursor) : -1;
  const target = at >= 0 ? stops[(at + step + stops.length) % stops.length]
    : stops.find((frame) => root && framesDownTo(frame).includes(root)) || stops[0];
  if (!target) return;
  const isWideEnough = () => {
    const box = boxes.get(target);
    return box && box.textContent && !box.classList.contains("around");
  };
  const chain = framesDownTo(target);
  /* Each brings it nearer than the one before: out of the zoom, into its region, to its caller, to itself. */
  const views = [...root && chain.includes(root) ? [root] : [], chain.filter(isRegion).pop(), target.outer, target];
  for (const view of views) {
    if (view && !isWideEnough()) adjust(zoomingTo(view));
  }
  moveCursor(target);
  revealCursor();
  showMatches();
}

function setUpSearch() {
  byId("previous").onclick = () => goToMatch(-1);
  byId("next").onclick = () => goToMatch(1);
  byId("search").onkeydown = (event) => {
    if (event.key === "Enter") goToMatch(event.shiftKey ? -1 : 1);
  };
  document.onkeydown = (event) => {
    const isTyping = event.target instanceof HTMLInputElement && event.target.type === "search";
    if (event.key !== "/" || isTyping || !byId("search").offsetParent) return;
    event.preventDefault();
    byId("search").focus();
  };
}
