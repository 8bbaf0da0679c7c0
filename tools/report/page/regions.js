// SPDX-License-Identifier: MIT
// The table of regions, which sorts and folds.
"use strict";

/**
 * @typedef {{title: string, value: (row: Row) => number | null | undefined,
 *   text: (value: number) => string, marks?: (row: Row) => string, meter?: boolean}} Column
 */

const LINES_AT_ONCE = 400;
const MARKS = {
  "*": "some calls are unfinished, and are in no percentile",
  "!": "over a tenth is the cost of the boundaries, which is not subtracted",
  "~": "the counter was multiplexed, and is scaled",
};
const table = { sortBy: "", descending: true, most: LINES_AT_ONCE };
/** @type {Map<Region, HTMLElement>} */
const lines = new Map();

/**
 * @param {Row} row
 * @param {string} figure A time, as the row's "marked" names it.
 */
function overheadMark(row, figure) {
  return (row.marked || []).includes(figure) ? "!" : "";
}

/** @param {string} mark */
function markElement(mark) {
  return make("span", { class: "mark", title: member(MARKS, mark) || "" }, mark);
}

/**
 * @param {string} title
 * @param {(row: Row) => Figure | undefined} figureOf
 * @param {"total" | "self"} key
 * @param {boolean} isTime
 * @returns {Column}
 */
function sumColumn(title, figureOf, key, isTime) {
  return {
    title,
    text: isTime ? timeText : countText,
    value(row) {
      const figure = figureOf(row);
      const sum = figure ? figure[key] : null;
      if (sum === null || !choice.perCall) return sum;
      return row.calls ? sum / row.calls : null;
    },
    marks(row) {
      const figure = figureOf(row);
      if (!figure) return "";
      if (key === "self") return overheadMark(row, key);
      return ((figure.overhead || 0) > (figure.total || 0) / 10 ? "!" : "") +
        (figure.running_percent === undefined ? "" : "~");
    },
  };
}

/** @returns {Column[]} Those for which some row has a value. */
function findColumns() {
  const rows = [...report.by_region || [], ...regions.map((region) => region.row)];
  const namesIn = (/** @type {"counters" | "ratios"} */ key) =>
    [...new Set(rows.flatMap((row) => Object.keys(row[key] || {})))];
  const sampled = (/** @type {Row} */ row, /** @type {"samples" | "period"} */ key) =>
    member(row[key], choice.event) || { total: null, self: null };
  /** @type {Column[]} */
  const columns = [
    { title: "calls", value: (row) => row.calls, text: countText, marks: (row) => row.unfinished ? "*" : "" },
    sumColumn("total", (row) => row.time_ns, "total", true),
    sumColumn("self", (row) => row.time_ns, "self", true),
    ...(/** @type {const} */ (["p50", "p99", "max"])).map((key) => ({
      title: key,
      value: (/** @type {Row} */ row) => row.time_ns && row.time_ns[key],
      text: timeText,
      marks: (/** @type {Row} */ row) => overheadMark(row, key),
    })),
    { title: "samples", value: (row) => sampled(row, "samples").total, text: countText },
    { title: "self share", value: (row) => shareOfEvent(sampled(row, "period").self), text: shareText },
    { title: "share", value: (row) => shareOfEvent(sampled(row, "period").total), text: shareText, meter: true },
    ...namesIn("ratios").map((name) => (
      { title: name, value: (/** @type {Row} */ row) => member(row.ratios, name), text: countText })),
  ];
  const counters = namesIn("counters").map(
    (name) => sumColumn(name, (row) => member(row.counters, name), "total", isClock(name)));
  return [...columns.filter((column) => rows.some((row) => typeof column.value(row) === "number")),
    ...counters];
}

/**
 * Regions stay inside their outer ones.
 * @param {Region[]} siblings
 * @param {Column | undefined} column
 * @returns {Region[]}
 */
function unfolded(siblings, column) {
  const order = (/** @type {Row} */ a, /** @type {Row} */ b) => column
    ? (column.value(a) || 0) - (column.value(b) || 0) : lastName(a).localeCompare(lastName(b));
  const sorted = table.sortBy
    ? [...siblings].sort((a, b) => (table.descending ? -1 : 1) * order(a.row, b.row)) : siblings;
  return sorted.flatMap((region) => [region, ...region.open ? unfolded(region.inner, column) : []]);
}

/**
 * @param {Column} column
 * @param {Row} row
 * @param {Set<string>} used Gets the marks.
 */
function figureCell(column, row, used) {
  const value = column.value(row);
  if (typeof value !== "number") return make("td", { class: "faint" }, "\u2013");
  const cell = make("td", column.text === timeText ? { title: `${countText(value)} ns` } : {},
    column.text(value));
  for (const mark of column.marks ? column.marks(row) : "") {
    cell.append(markElement(mark));
    used.add(mark);
  }
  if (column.meter) cell.append(meter(value));
  return cell;
}

/**
 * @param {Region} region
 * @param {Column[]} columns
 * @param {Set<string>} used
 */
function regionLine(region, columns, used) {
  const row = region.row;
  const fold = make("span", { class: "fold", "aria-hidden": true });
  const label = make("td", {
    class: "left", style: `padding-left: ${0.6 + 1.1 * region.level}rem`, title: visible(lastName(row)),
  }, fold, nameOf(lastName(row)));
  if (row.tid !== undefined && !region.outer) {
    label.append(make("span", { class: "faint" }, ` ${visible(row.comm || "")}-${row.tid}`));
  }
  const line = make("tr", { "aria-level": region.level + 1 }, label,
    ...columns.map((column) => figureCell(column, row, used)));
  if (region.inner.length) line.setAttribute("aria-expanded", String(region.open));
  line.onclick = (event) => {
    if (event.target === fold) setOpen(region, !region.open);
    pick(region);
  };
  line.onkeydown = (event) => moveInTable(event, region);
  lines.set(region, line);
  return line;
}

/**
 * @param {string} title
 * @param {number} index
 */
function headingCell(title, index) {
  const button = make("button", { type: "button" }, visible(title));
  const cell = make("th", index ? {} : { class: "left" }, button);
  if (table.sortBy === title) cell.setAttribute("aria-sort", table.descending ? "descending" : "ascending");
  button.onclick = () => {
    table.descending = table.sortBy === title ? !table.descending : index > 0;
    table.sortBy = title;
    drawTable();
    byId("regions").querySelectorAll("button")[index].focus();
  };
  return cell;
}

function markChosenLine() {
  const [first] = lines.keys();
  const stop = choice.region && lines.has(choice.region) ? choice.region : first;
  for (const [region, line] of lines) {
    line.setAttribute("aria-selected", String(region === choice.region));
    line.tabIndex = region === stop ? 0 : -1;
  }
}

function drawTable() {
  const columns = findColumns();
  const all = unfolded(regions, columns.find((column) => column.title === table.sortBy));
  /** @type {Set<string>} */
  const used = new Set();
  const body = make("tbody");
  lines.clear();
  for (const region of all.slice(0, table.most)) body.append(regionLine(region, columns, used));
  const headings = ["region", ...columns.map((column) => column.title)].map(headingCell);
  byId("regions").replaceChildren(make("table", { role: "treegrid", "aria-label": "Regions" },
    make("thead", {}, make("tr", {}, ...headings)), body));
  if (all.length > table.most) {
    const more = make("button", { type: "button", class: "more" },
      `Show more of the other ${countText(all.length - table.most)}`);
    more.onclick = () => {
      table.most *= 2;
      drawTable();
    };
    byId("regions").append(more);
  }
  byId("regions-note").textContent = [
    "Self leaves out the regions inside; all else includes them. Arrows move and fold.",
    ...[...used].map((mark) => `${mark} ${member(MARKS, mark)}.`)].join(" ");
  markChosenLine();
}

/**
 * @param {Region} region
 * @param {boolean} open
 */
function setOpen(region, open) {
  region.open = open;
  drawTable();
}

/** @param {Region} region */
function pick(region) {
  if (region !== choice.region) {
    choice.region = region;
    markChosenLine();
    drawChosen();
  }
  const line = lines.get(region);
  if (line) line.focus();
}

/**
 * @param {KeyboardEvent} event
 * @param {Region} region
 */
function moveInTable(event, region) {
  const shown = [...lines.keys()];
  const index = shown.indexOf(region);
  const folds = region.inner.length > 0 && event.key === (region.open ? "ArrowLeft" : "ArrowRight");
  const target = member({
    ArrowDown: shown[index + 1] || region,
    ArrowUp: shown[index - 1] || region,
    ArrowLeft: region.outer || region,
    ArrowRight: (region.inner.length && shown[index + 1]) || region,
    Home: shown[0],
    End: shown[shown.length - 1],
    Enter: region,
  }, event.key);
  if (!target || event.altKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  if (folds) setOpen(region, !region.open);
  pick(folds ? region : target);
}
