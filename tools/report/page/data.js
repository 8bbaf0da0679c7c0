// SPDX-License-Identifier: MIT
// The report, as html.c embeds it, and its regions as a tree. docs/counting.md describes a row.
"use strict";

/**
 * @typedef {{total: number?, self: number?, overhead?: number, running_percent?: number,
 *   spread_percent?: number, min?: number, p50?: number, p90?: number, p99?: number,
 *   max?: number, running?: number}} Figure
 * @typedef {{name: string, file: string, samples: number, period: number}} SampledFunction
 * @typedef {{source: string?, line: number?, function: string, inlined_in?: string, file: string,
 *   samples: number, period: number}} SourceLine
 * @typedef {{duration_ns: number, tid: number, start_ns: number}} Call
 * @typedef {{path: string[], tid?: number, comm?: string, calls?: number, unfinished?: number,
 *   time_ns?: Figure, wait_ns?: Record<string, number?>, counters?: Record<string, Figure>,
 *   ratios?: Record<string, number>, samples?: Record<string, Figure>,
 *   period?: Record<string, Figure>, functions?: Record<string, SampledFunction[]>,
 *   waits?: {kind: string, ns: number, count: number, stack: string[]}[], worst?: Call[],
 *   lines?: Record<string, SourceLine[]>, histogram?: number[][], marked?: string[]}} Row
 * @typedef {{invocation?: string[], command?: string[], started?: string, selected?: string[],
 *   exit_status?: number?, signal?: number?, regions?: number, open_ns?: number, met_names?: boolean,
 *   machine?: {host?: string, kernel?: string, arch?: string, cpu?: string, cpus?: number}}} Run
 * @typedef {Run & {version: string, run?: Run, runs?: number, by_region?: Row[],
 *   events?: Record<string, {samples: number, period: number, functions: SampledFunction[],
 *     lines?: SourceLine[]}>,
 *   labelled?: boolean, outside_share?: number, stack_advice?: string,
 *   warnings: {id: string, message: string}[]}} Summary
 * @typedef {{kind: string, name?: string, file?: string, stack?: string[], difference_ns: number,
 *   slow_ns: number, typical_ns: number, certain: boolean, may_be?: string[], inside?: string[],
 *   thread_in?: Hindrance}} Cause
 * @typedef {{path: string[], share: number}} Hindrance
 * @typedef {{text: string, difference_ns: number, slow_ns: number, typical_ns: number}} Holdup
 * @typedef {{calls: number, mean_ns: number, samples: number}} Pace
 * @typedef {{threshold_ns: number, event: string?, slow: Pace, typical: Pace, unfinished: number,
 *   too_few_samples: boolean, has_followers: boolean, causes: Cause[], inner_regions: Cause[],
 *   wakers: Holdup[], worst: Call[]}} Study
 * @typedef {{kind: string, name?: string, file?: string, stack?: string[], may_be?: string[], inside: string[],
 *   wakers_text?: string, meanwhile?: string, thread_in?: Hindrance, ns: number, typical_ns: number}} CallCause
 * @typedef {{kind: string, tid: number, at_ns: number, duration_ns: number, inside: string[], name?: string,
 *   stack?: string[], of_waker?: boolean, samples?: number, typical_ns?: number, suspended_ns?: number, note?: string,
 *   wakers_text?: string}} Step
 * @typedef {Call & {path: string[], rank: number, last_rank: number, calls: number, recorded: boolean,
 *   open: boolean, samples: number, suspended_ns?: number, note?: string, cause: CallCause?,
 *   typical: {calls: number, mean_ns: number}?, causes: CallCause[], steps: Step[], steps_left_out: number,
 *   threads: {tid: number, comm: string, role: string}[]}} OneCall
 * @typedef {{row: Row, outer?: Region, inner: Region[], level: number, number: number}} Region
 */

/**
 * @type {{file: string, report: Summary, top?: number, notice?: string?, outside?: string?,
 *   unsampled?: string[],
 *   slow?: {path: string[], raised: boolean, thresholds: Study[], calls: OneCall[]}[],
 *   flames?: {frames: [string, string, number, number][], events: Record<string, number[]>}}}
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

const run = report.run || report;

/** The row of the whole profile. */
function wholeRow() {
  const events = Object.entries(report.events || {});
  const figures = (/** @type {"samples" | "period"} */ key) => Object.fromEntries(
    events.map(([name, event]) => [name, { total: event[key], self: null }]));
  return {
    path: [], samples: figures("samples"), period: figures("period"),
    functions: Object.fromEntries(events.map(([name, event]) => [name, event.functions])),
    lines: Object.fromEntries(events.map(([name, event]) => [name, event.lines || []])),
  };
}

/**
 * @param {string[]} path
 * @param {number} [tid]
 */
function keyOf(path, tid) {
  return JSON.stringify([tid, path]);
}

/** @returns {Map<string, Region>} By their keys, outer before inner. */
function readRegions() {
  /** @type {Map<string, Region>} */
  const known = new Map();
  const rows = report.by_region || [];
  const needsWhole = rows.filter((row) => row.path.length === 1).length !== 1 &&
    Object.keys(report.events || {}).length > 0;
  for (const row of /** @type {Row[]} */ (needsWhole ? [wholeRow(), ...rows] : rows)) {
    const outer = row.path.length > 1 ? known.get(keyOf(row.path.slice(0, -1), row.tid)) : undefined;
    const region = { row, outer, inner: [], level: outer ? outer.level + 1 : 0, number: known.size };
    known.set(keyOf(row.path, row.tid), region);
    if (outer) outer.inner.push(region);
  }
  return known;
}

const regionsByKey = readRegions();
const regions = [...regionsByKey.values()];

/** Those with samples come first, then the kinds of wait, and then those that got no sample. */
const eventNames = [...new Set([
  ...Object.keys(report.events || {}), ...Object.keys(data.flames ? data.flames.events : {}),
  ...data.unsampled || []])];

/** @param {string} event */
function isWait(event) {
  return !member(report.events, event) && Boolean(data.flames && member(data.flames.events, event));
}

/** @param {Row} row */
function lastName(row) {
  return row.path.length ? row.path[row.path.length - 1] : "(whole profile)";
}

/**
 * Advice is of no use to someone who has followed it already.
 * @param {...string} flags
 */
function ranWith(...flags) {
  return (run.invocation || []).some((word) => flags.includes(word.split("=")[0]));
}
