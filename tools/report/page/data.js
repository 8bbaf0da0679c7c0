// SPDX-License-Identifier: MIT
// The report, as html.c embeds it, and its regions as a tree. docs/counting.md describes a row.
"use strict";

/**
 * @typedef {{total: number?, self: number?, overhead?: number, running_percent?: number,
 *   spread_percent?: number, min?: number, p50?: number, p90?: number, p99?: number,
 *   max?: number}} Figure
 * @typedef {{name: string, file: string, samples: number, period: number}} SampledFunction
 * @typedef {{duration_ns: number, tid: number, start_ns: number}} Call
 * @typedef {{path: string[], tid?: number, comm?: string, calls?: number, unfinished?: number,
 *   time_ns?: Figure, wait_ns?: Record<string, number?>, counters?: Record<string, Figure>,
 *   ratios?: Record<string, number>, samples?: Record<string, Figure>,
 *   period?: Record<string, Figure>, functions?: Record<string, SampledFunction[]>,
 *   waits?: {kind: string, ns: number, count: number, stack: string[]}[], worst?: Call[],
 *   histogram?: number[][], marked?: string[]}} Row
 * @typedef {{invocation?: string[], command?: string[], started?: string, selected?: string[],
 *   exit_status?: number?,
 *   signal?: number?, regions?: number, open_ns?: number, machine?: {host?: string,
 *   kernel?: string, arch?: string, cpu?: string, cpus?: number}}} Run
 * @typedef {Run & {version: string, run?: Run, runs?: number, by_region?: Row[],
 *   events?: Record<string, {samples: number, period: number, functions: SampledFunction[]}>,
 *   warnings: {id: string, message: string}[]}} Summary
 * @typedef {{kind: string, name?: string, file?: string, stack?: string[], difference_ns: number,
 *   slow_ns: number, typical_ns: number, certain: boolean, may_be?: string[]}} Cause
 * @typedef {{calls: number, mean_ns: number, samples: number}} Pace
 * @typedef {{threshold_ns: number, event: string?, slow: Pace, typical: Pace, unfinished: number,
 *   too_few_samples: boolean, has_followers: boolean, causes: Cause[], inner_regions: Cause[],
 *   worst: Call[]}} Study
 * @typedef {{row: Row, outer?: Region, inner: Region[], level: number, open: boolean}} Region
 */

/**
 * @type {{file: string, report: Summary,
 *   slow?: {path: string[], raised: boolean, thresholds: Study[]}[],
 *   flames?: {frames: [string, string, number][], events: Record<string, number[]>}}}
 */
const data = JSON.parse(byId("data").textContent || "");
const report = data.report;

/**
 * Names come from the profile, so one may be "constructor".
 * @template T
 * @param {Record<string, T> | undefined} object
 * @param {string} key
 * @returns {T | undefined}
 */
function member(object, key) {
  return object && Object.prototype.hasOwnProperty.call(object, key) ? object[key] : undefined;
}

/** The row of the whole profile. */
function wholeRow() {
  const events = Object.entries(report.events || {});
  const figures = (/** @type {"samples" | "period"} */ key) => Object.fromEntries(
    events.map(([name, event]) => [name, { total: event[key], self: null }]));
  return {
    path: [], samples: figures("samples"), period: figures("period"),
    functions: Object.fromEntries(events.map(([name, event]) => [name, event.functions])),
  };
}

/** @returns {Region[]} The outermost. */
function readRegions() {
  /** @type {Map<string, Region>} */
  const known = new Map();
  /** @type {Region[]} */
  const outermost = [];
  for (const row of report.by_region || []) {
    const outer = known.get(JSON.stringify([row.tid, row.path.slice(0, -1)]));
    const region = { row, outer, inner: [], level: outer ? outer.level + 1 : 0, open: true };
    known.set(JSON.stringify([row.tid, row.path]), region);
    (outer ? outer.inner : outermost).push(region);
  }
  if (outermost.length !== 1 && Object.keys(report.events || {}).length) {
    outermost.unshift({ row: wholeRow(), inner: [], level: 0, open: true });
  }
  return outermost;
}

const regions = readRegions();

/** What the reader has picked. */
const choice = {
  /** @type {Region | undefined} */
  region: regions.find((region) => region.row.path.length) || regions[0],
  event: Object.keys(report.events || {})[0] || "",
  perCall: false,
  slowShare: 0.01,
};

/** @param {Row} row */
function lastName(row) {
  return row.path.length ? row.path[row.path.length - 1] : "(whole profile)";
}

/**
 * Of the chosen event's period in the whole profile.
 * @param {number | null | undefined} period
 */
function shareOfEvent(period) {
  const event = member(report.events, choice.event);
  return event && event.period && typeof period === "number" ? period / event.period : null;
}
