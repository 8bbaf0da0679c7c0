// SPDX-License-Identifier: MIT
// The chosen region's durations and waits.
"use strict";

const MOST_BARS = 60;
const LEAST_BARS = 24;
const BUCKETS_IN_A_DOUBLING = 32;
const FUNCTIONS_OF_A_WAIT = 4;
const WAIT_COLOURS = ["running", "blocked", "preempted", "suspended"];

/**
 * The inverse of PERFGATE_BUCKET_START_NS.
 * @param {number} nanoseconds
 */
function bucketOf(nanoseconds) {
  const shift = Math.max(Math.floor(Math.log2(nanoseconds / BUCKETS_IN_A_DOUBLING)), 0);
  return shift * BUCKETS_IN_A_DOUBLING + Math.floor(nanoseconds / 2 ** shift);
}

/** @param {number} bucket */
function bucketStart(bucket) {
  const shift = Math.max(Math.floor(bucket / BUCKETS_IN_A_DOUBLING) - 1, 0);
  return (bucket - shift * BUCKETS_IN_A_DOUBLING) * 2 ** shift;
}

/**
 * Bars of equal numbers of buckets. The threshold is the edge of one.
 * @param {number[][]} histogram
 * @param {number | undefined} threshold
 */
function makeBars(histogram, threshold) {
  const buckets = histogram.map(([from]) => bucketOf(from));
  const [low, high] = [Math.min(...buckets), Math.max(...buckets)];
  const step = Math.ceil((high - low + 1) / MOST_BARS);
  const margin = Math.max(Math.floor((LEAST_BARS - (high - low)) / 2), 0);
  const edge = threshold ? bucketOf(threshold) : low;
  const first = edge + Math.floor((low - margin - edge) / step) * step;
  const bars = [];
  for (let bucket = first; bucket <= high + margin; bucket += step) {
    bars.push({ from: bucketStart(Math.max(bucket, 0)), below: bucketStart(bucket + step), calls: 0 });
  }
  for (const [i, bucket] of buckets.entries()) bars[Math.floor((bucket - first) / step)].calls += histogram[i][2];
  return bars;
}

/** @param {Row} row */
function lacksDurations(row) {
  if (row.time_ns) return [hint("No call began and ended during the run.")];
  if (!row.path.length || regions.some((region) => region.row.time_ns) || ranWith("--durations", "--waits")) return [];
  return [hint("None were recorded. Use ", code("perfgate record --durations"), ".")];
}

/**
 * @param {Row} row
 * @param {number | undefined} threshold
 */
function durationsOf(row, threshold) {
  if (!row.histogram || !row.histogram.length) return lacksDurations(row);
  const bars = makeBars(row.histogram, threshold);
  const most = Math.max(...bars.map((bar) => bar.calls));
  const range = (/** @type {typeof bars[0]} */ bar) => `${timeText(bar.from)} to ${timeText(bar.below)}`;
  const drawn = bars.map((bar) => {
    const within = callsOf(row).filter(({ duration_ns }) => duration_ns >= bar.from && duration_ns < bar.below);
    const title = `${range(bar)}: ${counted(bar.calls, "call")}`;
    const column = make("span", {
      class: threshold && bar.from >= threshold ? "slow" : "",
      style: `height: ${100 * Math.log1p(bar.calls) / Math.log1p(most)}%`,
    });
    if (within.length) return callButton(within, { title, "aria-label": title }, column);
    return make("div", { title: bar.calls && callsOf(row).length ? `${title}, none on this page` : title }, column);
  });
  const histogram = make("div", { class: "histogram", role: "group", "aria-label": "Calls by duration" }, ...drawn);
  walkWithArrows(histogram, [drawn.filter((bar) => bar.matches("button"))]);
  const ticks = [0, 1, 2, 3, 4].map((quarter) => {
    const at = bars.length * quarter / 4;
    const bar = bars[Math.min(Math.floor(at), bars.length - 1)];
    return make("span", {}, timeText(bar.from + (bar.below - bar.from) * (at - bars.indexOf(bar))));
  });
  return [
    histogram,
    make("div", { class: "axis" }, ...ticks),
    hint(`Both scales are logarithmic. The tallest bar has ${counted(most, "call")}`,
      (report.runs || 1) > 1 ? ", of all runs." : ".",
      threshold ? " Slow calls are orange." : "",
      callsOf(row).length ? " Click a bar to open one of its calls." : ""),
    make("details", {}, make("summary", { class: "hint" }, "As a table"), smallTable(["calls", "duration"],
      bars.filter((bar) => bar.calls).map((bar) => [countText(bar.calls), range(bar)]))),
  ];
}

const kernelFunctions = new Set(
  (data.flames ? data.flames.frames : []).filter((frame) => KINDS[frame[2]] === "kernel").map(([name]) => name));

/** @param {string[]} stack */
function tellingFunctions(stack) {
  return stack.filter((name) => name !== "[unknown]" && !kernelFunctions.has(name)).slice(0, FUNCTIONS_OF_A_WAIT);
}

/**
 * Its most telling functions, and all of them when it is opened.
 * @param {string} kind
 * @param {string[]} stack
 */
function waitStack(kind, stack) {
  const telling = tellingFunctions(stack);
  return make("details", {},
    make("summary", {}, `${kind} in `, nameOf((telling.length ? telling : stack.slice(0, 1)).join(" < "))),
    ...stack.map((name) => make("p", {}, nameOf(name))));
}

/** @param {Row} row */
function waitsOf(row) {
  const total = row.time_ns && row.time_ns.total;
  if (!total || !row.wait_ns || perCall(row, total) === null) return [];
  const waits = Object.entries(row.wait_ns).map(([kind, ns]) => ({ kind, ns: ns || 0 }));
  const { running = Math.max(waits.reduce((rest, { ns }) => rest - ns, total), 0) } = row.time_ns || {};
  const parts = [{ kind: "running", ns: running }, ...waits];
  const colour = (/** @type {string} */ kind) => WAIT_COLOURS.includes(kind) ? kind : "other-wait";
  const legend = make("p", { class: "legend" }, ...parts.map(({ kind, ns }) => make("span", {},
    make("span", { class: `dot ${colour(kind)}` }), `${visible(kind)} ${timeText(perCall(row, ns) || 0)}`,
    ...markElements(overheadMark(row, kind)), ` (${shareText(ns / total)})`)));
  const parted = [
    make("div", { class: "split" },
      ...parts.map(({ kind, ns }) => make("div", { class: colour(kind), style: `width: ${100 * ns / total}%` }))),
    legend,
    hint(place.perCall ? "Times are per call, and shares" : "Shares", " are of the region's elapsed time. ",
      parts.reduce((sum, { ns }) => sum + ns, 0) > 1.01 * total ? "Several threads were in it at once. " : "",
      marksLegend(legend)),
  ];
  if (!row.waits) {
    const isWorthIt = waits.some(({ ns }) => ns) && !ranWith("--waits");
    const advice = hint("To see where it waited, use ", code("perfgate record --waits"), ".");
    return isWorthIt ? [...parted, advice] : parted;
  }
  if (!row.waits.length) return [...parted, hint("It has no wait outside the regions in it.")];
  const list = smallTable([perCallTitle("time"), perCallTitle("waits"), "where, outside the regions in it"],
    [...row.waits].sort((a, b) => b.ns - a.ns).map((wait) => [
      timeText(perCall(row, wait.ns) || 0), countText(perCall(row, wait.count) || 0),
      waitStack(wait.kind, wait.stack)]));
  list.classList.add("tall");
  return [...parted, list];
}
