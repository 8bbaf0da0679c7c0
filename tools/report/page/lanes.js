// SPDX-License-Identifier: MIT
// One call as a timeline, with a lane for each thread that took part.
"use strict";

/** Regions that overlap, as concurrent spans do, get so many tracks. The rest share the last. */
const MOST_TRACKS = 12;
const ROLES = { own: "made the call", helper: "worked for it", waker: "ended a wait" };
/** A box below this share of the width is drawn wider than it is, so it lies beneath the others. */
const SLIGHT_PERCENT = 0.25;

/** @typedef {{name: Content[], steps: Step[]}} Lane */

/** @param {Step} step */
function stepLabel(step) {
  const telling = tellingFunctions(step.stack || []);
  if (step.name !== undefined) return step.name;
  return telling.length ? `${step.kind} in ${telling.join(" < ")}` : step.kind;
}

/** @param {Step} step */
function describeStep(step) {
  const facts = [
    step.kind === "wakeup" ? "" : timeText(step.duration_ns),
    step.kind === "typical" ? "" : `at ${timeText(step.at_ns)}`,
    step.samples && counted(step.samples, "sample"),
    step.typical_ns !== undefined && `typically ${timeText(step.typical_ns)}`,
    step.suspended_ns && `suspended for ${timeText(step.suspended_ns)}`,
    step.kind !== "region" && step.inside.length && `in ${step.inside.join(" \u203a ")}`,
    step.wakers_text, step.note && `note: ${step.note}`,
  ];
  return visible(`${stepLabel(step)}: ${facts.filter(Boolean).join(", ")}`);
}

/**
 * Each region lies beneath those that are still open. What the thread did comes last.
 * @param {Step[]} steps In the order of their starts.
 */
function tracksOf(steps) {
  /** @type {Step[][]} */
  const tracks = [];
  const endOf = (/** @type {Step[]} */ track) => Math.max(...track.map((step) => step.at_ns + step.duration_ns));
  for (const step of steps.filter(({ kind }) => kind === "region")) {
    const around = tracks.map((track) =>
      endOf(track) > step.at_ns && track[track.length - 1].inside.length < step.inside.length);
    let at = around.lastIndexOf(true) + 1;
    while (at < tracks.length && endOf(tracks[at]) > step.at_ns) at++;
    at = Math.min(at, MOST_TRACKS - 1);
    tracks[at] = [...tracks[at] || [], step];
  }
  return [...tracks, steps.filter(({ kind }) => kind !== "region")].filter((track) => track.length);
}

/**
 * A span belongs to no thread, so spans share a lane of their own.
 * @param {OneCall} call
 * @returns {Lane[]}
 */
function lanesOf(call) {
  const isSpan = call.suspended_ns !== undefined;
  const own = { kind: "region", tid: isSpan ? 0 : call.tid, at_ns: 0, duration_ns: call.duration_ns, inside: [],
    name: call.path[call.path.length - 1], suspended_ns: call.suspended_ns };
  const steps = [own, ...call.steps];
  const faint = (/** @type {string} */ text) => make("span", { class: "faint" }, text);
  const roleOf = (/** @type {number} */ tid, /** @type {string} */ role) =>
    role === "waker" && !steps.some((step) => step.tid === tid && step.kind === "wakeup") ? "ran instead"
      : member(ROLES, isSpan && role === "own" ? "helper" : role) || "";
  const typical = call.typical ? [{ ...own, kind: "typical", duration_ns: call.typical.mean_ns, suspended_ns: 0 }] : [];
  return [
    { name: ["a typical call"], steps: typical },
    { name: ["spans", faint("on any thread")], steps: steps.filter(({ tid }) => !tid) },
    ...call.threads.map(({ tid, comm, role }) => ({
      name: [nameOf(`${comm} ${tid}`), faint(roleOf(tid, role))],
      steps: steps.filter((step) => step.tid === tid),
    })),
  ].filter((lane) => lane.steps.length);
}

/** @param {OneCall} call */
function timelineOf(call) {
  const whole = Math.max(call.duration_ns, call.typical ? call.typical.mean_ns : 0, 1);
  const percent = (/** @type {number} */ time) => 100 * Math.min(Math.max(time / whole, 0), 1);
  const told = make("p", { id: "step" });
  /** @type {HTMLElement[][]} */
  const lines = [];
  const boxOf = (/** @type {Step} */ step) => {
    const left = percent(step.at_ns);
    const width = percent(step.at_ns + step.duration_ns) - left;
    const text = describeStep(step);
    const box = make("div", {
      class: `kind-${step.kind}${width < SLIGHT_PERCENT ? " slight" : ""}`, role: "img", "aria-label": text,
      title: text, style: `left: min(${left}%, 100% - 2px); width: ${width}%`,
    }, visible(stepLabel(step)));
    box.onfocus = box.onmouseover = () => told.replaceChildren(text);
    return box;
  };
  const trackOf = (/** @type {Step[]} */ track) => {
    lines.push(track.map(boxOf));
    return make("div", { class: "track" }, ...lines[lines.length - 1]);
  };
  const lanes = make("div", { class: "lanes", role: "group", "aria-label": "Timeline of the call" },
    make("div"),
    make("div", { class: "axis" },
      ...[0, 1, 2, 3, 4].map((quarter) => make("span", {}, timeText(whole * quarter / 4)))),
    ...lanesOf(call).flatMap((lane) => [
      make("div", { class: "lane-name" }, ...lane.name), make("div", {}, ...tracksOf(lane.steps).map(trackOf))]));
  const kinds = new Set(["region", ...call.steps.map(({ kind }) => kind)]);
  walkWithArrows(lanes, lines);
  return [lanes, told, hint(...[...kinds].flatMap((kind) => [make("span", { class: `key kind-${kind}` }, kind), " "]),
    " Point at a box, or move with the arrows.",
    call.steps_left_out ? ` ${counted(call.steps_left_out, "lesser step")} left out.` : "")];
}
