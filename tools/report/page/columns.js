// SPDX-License-Identifier: MIT
// The figures of a row, as the table and the tiles show them, and the marks beside them.
"use strict";

/**
 * A column's key stays the same when its title says "per call".
 * @typedef {{key: string, title: string, value: (row: Row) => number | null | undefined,
 *   text: (value: number) => string, marks?: (row: Row) => string, meter?: boolean}} Column
 */

const MARKS = {
  "*": "includes unfinished calls, which are in no percentile",
  "!": "over a tenth of this is the overhead of measuring, which is not subtracted",
  "~": "the counter was multiplexed, and ran for only part of the region",
};

/**
 * @param {Row} row
 * @param {string} figure A time, as the row's "marked" names it.
 */
function overheadMark(row, figure) {
  return (row.marked || []).includes(figure) ? "!" : "";
}

/** @param {Figure | undefined} figure */
function marksOfTotal(figure) {
  if (!figure) return "";
  return ((figure.overhead || 0) > (figure.total || 0) / 10 ? "!" : "") +
    (figure.running_percent === undefined ? "" : "~");
}

/** @param {string} marks */
function markElements(marks) {
  return [...marks].map((mark) => make("span", { class: "mark", title: member(MARKS, mark) || "" }, mark));
}

/**
 * What the marks in some elements mean.
 * @param {...HTMLElement} parts
 */
function marksLegend(...parts) {
  const used = new Set(parts.flatMap((part) => [...part.querySelectorAll(".mark")].map((mark) => mark.textContent)));
  return Object.entries(MARKS).filter(([mark]) => used.has(mark)).map(([mark, text]) => `${mark} ${text}.`).join(" ");
}

/**
 * @param {string} key
 * @param {(row: Row) => number | null | undefined} sum
 * @param {(value: number) => string} text
 * @param {(row: Row) => string} [marks]
 * @returns {Column}
 */
function sumColumn(key, sum, text, marks) {
  return { key, title: perCallTitle(key), value: (row) => perCall(row, sum(row)), text, marks };
}

/**
 * @param {"min" | "p50" | "p90" | "p99" | "max"} key
 * @returns {Column}
 */
function percentileColumn(key) {
  return {
    key, title: key, value: (row) => row.time_ns && row.time_ns[key], text: timeText,
    marks: (row) => overheadMark(row, key),
  };
}

/**
 * @param {Row} row
 * @param {"samples" | "period"} key
 */
function sampled(row, key) {
  const none = (data.unsampled || []).includes(place.event) ? 0 : null;
  return member(row[key], place.event) || { total: none, self: none };
}

/**
 * @param {("min" | "p50" | "p90" | "p99" | "max")[]} percentiles
 * @returns {Column[]}
 */
function commonColumns(percentiles) {
  return [
    {
      key: "calls", title: "calls", value: (row) => row.calls, text: countText,
      marks: (row) => row.unfinished ? "*" : "",
    },
    sumColumn("total", (row) => row.time_ns && row.time_ns.total, timeText,
      (row) => overheadMark(row, "total") || marksOfTotal(row.time_ns)),
    sumColumn("self", (row) => row.time_ns && row.time_ns.self, timeText, (row) => overheadMark(row, "self")),
    ...percentiles.map(percentileColumn),
    sumColumn("suspended", (row) => member(row.wait_ns, "suspended"), timeText),
    isWait(place.event)
      ? sumColumn(place.event, (row) => member(row.wait_ns, place.event), timeText,
        (row) => overheadMark(row, place.event))
      : sumColumn("samples", (row) => sampled(row, "samples").total, countText),
  ];
}

/** @returns {Column[]} Those for which some row has a value. */
function tableColumns() {
  const rows = regions.map((region) => region.row);
  const namesIn = (/** @type {"counters" | "ratios"} */ key) =>
    [...new Set(rows.flatMap((row) => Object.keys(row[key] || {})))];
  /** @type {Column[]} */
  const columns = [
    ...commonColumns(["p50", "p99", "max"]),
    {
      key: "self share", title: "self % of profile", text: shareText,
      value: (row) => shareOfProfile(sampled(row, "period").self),
    },
    {
      key: "share", title: "% of profile", text: shareText, meter: true,
      value: (row) => shareOfProfile(sampled(row, "period").total),
    },
    ...namesIn("ratios").map((name) => (
      { key: name, title: name, value: (/** @type {Row} */ row) => member(row.ratios, name), text: countText })),
  ];
  const counters = namesIn("counters").map((name) => sumColumn(
    name, (row) => (member(row.counters, name) || { total: null }).total, isClock(name) ? timeText : countText,
    (row) => marksOfTotal(member(row.counters, name))));
  return [...columns.filter((column) => rows.some((row) => typeof column.value(row) === "number")), ...counters];
}

/**
 * @param {Column} column
 * @param {Row} row
 * @returns {Content[]} Nothing, if the row has no such figure.
 */
function figureOf(column, row) {
  const value = column.value(row);
  return typeof value === "number" ? [column.text(value), ...markElements(column.marks ? column.marks(row) : "")] : [];
}
