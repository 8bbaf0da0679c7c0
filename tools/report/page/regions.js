// SPDX-License-Identifier: MIT
// The table of regions: a tree or a flat list, which sorts, filters and folds.
"use strict";

const LINES_AT_ONCE = 400;
/** However many columns there are, names get this much, or half of a narrow window. The table then scrolls. */
const LEAST_NAME_PIXELS = 280;
const table = { most: LINES_AT_ONCE };
/** @type {Map<Region, HTMLElement>} */
const lines = new Map();
const differences = findDifferences(regions.map((region) => lastName(region.row)));

/** @returns {(region: Region) => boolean} */
function openness() {
  const exceptions = new Set(numbersIn(place.except));
  return (region) => place.filter.trim() !== "" || place.folded === exceptions.has(region.number);
}

/**
 * The place's exceptions, once those regions have been opened or folded.
 * @param {Region[]} some
 * @param {boolean} open
 */
function exceptionsWith(some, open) {
  const exceptions = new Set(numbersIn(place.except));
  for (const region of some) exceptions[open === place.folded ? "add" : "delete"](region.number);
  return [...exceptions].join(".");
}

/**
 * @param {Region} region
 * @returns {Region[]} The outermost first.
 */
function regionsAround(region) {
  return region.outer ? [...regionsAround(region.outer), region.outer] : [];
}

/**
 * What makes it the chosen one, with its line in the table.
 * @param {Region} region
 * @returns {Partial<Place>}
 */
function choosing(region) {
  return { region, zoom: "", call: region === place.region ? place.call : 1,
    except: exceptionsWith(regionsAround(region), true) };
}

/** Those whose names have every word of the filter. */
function filtered() {
  const words = place.filter.toLowerCase().split(/\s+/).filter(Boolean);
  return regions.filter((region) => words.every((word) => visible(lastName(region.row)).toLowerCase().includes(word)));
}

/**
 * A flat list is for finding where the work is, so it begins in the order of self.
 * @param {Column[]} columns
 */
function sortKey(columns) {
  const keys = ["region", ...columns.map((column) => column.key)];
  return [place.sort, ...place.flat ? ["self share", "self"] : []].find((key) => keys.includes(key));
}

/**
 * @param {Column[]} columns
 * @param {Region[]} matching
 * @returns {Region[]} In a tree, regions stay inside their outer ones.
 */
function listed(columns, matching) {
  const key = sortKey(columns);
  const column = columns.find((candidate) => candidate.key === key);
  const collator = new Intl.Collator("en-US", { numeric: true });
  const order = (/** @type {Row} */ a, /** @type {Row} */ b) => column
    ? (column.value(a) || 0) - (column.value(b) || 0) : collator.compare(lastName(a), lastName(b));
  const sorted = (/** @type {Region[]} */ some) =>
    key ? [...some].sort((a, b) => (place.ascending ? 1 : -1) * order(a.row, b.row)) : some;
  if (place.flat) return sorted(matching.filter((region) => region.row.path.length));
  const wanted = new Set(matching.flatMap((region) => [region, ...regionsAround(region)]));
  const isOpen = openness();
  /** @type {(siblings: Region[]) => Region[]} */
  const unfolded = (siblings) => sorted(siblings.filter((region) => wanted.has(region)))
    .flatMap((region) => [region, ...isOpen(region) ? unfolded(region.inner) : []]);
  return unfolded(regions.filter((region) => !region.outer));
}

/**
 * @param {Column} column
 * @param {Row} row
 */
function figureCell(column, row) {
  const value = column.value(row);
  if (typeof value !== "number") return make("td", { class: "faint" }, "\u2013");
  return make("td", column.text === timeText ? { title: `${countText(value)} ns` } : {},
    ...figureOf(column, row), ...column.meter ? [meter(value)] : []);
}

/**
 * Its name is filled in later, when the room for it is known.
 * @param {Region} region
 * @param {Column[]} columns
 * @param {boolean} open
 */
function regionLine(region, columns, open) {
  const fold = make("span", { class: "fold", "aria-hidden": true });
  const level = place.flat ? 0 : region.level;
  const title = (place.flat ? region.row.path : [lastName(region.row)]).map(visible).join(" \u203a ");
  const line = make("tr", { "aria-level": level + 1 },
    make("td", { class: "left", style: `padding-left: ${0.6 + 1.1 * level}rem`, title }, fold),
    ...columns.map((column) => figureCell(column, region.row)));
  if (region.inner.length && !place.flat) line.setAttribute("aria-expanded", String(open));
  line.onclick = (event) => {
    if (event.target === fold && folds(region)) adjust({ except: exceptionsWith([region], !open) });
    else if (region !== place.region) go({ region, zoom: "" });
    focusLine(region);
  };
  line.onkeydown = (event) => moveInTable(event, region);
  lines.set(region, line);
  return line;
}

/** @param {Region} region */
function folds(region) {
  return region.inner.length > 0 && !place.flat && !place.filter.trim();
}

/**
 * The width that the figures need. To lay the whole table out for that would double the time of drawing it.
 * @param {HTMLElement[]} headings
 */
function pixelsOfFigures(headings) {
  const length = (/** @type {Element} */ cell) => (cell.textContent || "").length;
  const widest = headings.slice(1).map((_, i) => [...lines.values()].map((line) => line.children[i + 1])
    .reduce((a, b) => length(b) > length(a) ? b : a));
  const copies = (/** @type {Element[]} */ cells) =>
    make("tr", {}, make("td"), ...cells.map((cell) => cell.cloneNode(true)));
  const probe = make("table", { class: "probe", style: "width: max-content" },
    copies(headings.slice(1)), copies(widest));
  byId("regions").replaceChildren(probe);
  return probe.offsetWidth;
}

/**
 * @param {HTMLElement} element The table, with no names in it yet.
 * @param {number} figures In pixels.
 */
function fillNames(element, figures) {
  const holder = byId("regions");
  const character = pixelsOfCharacter(holder);
  const indent = 1.1 * parseFloat(getComputedStyle(document.documentElement).fontSize);
  const pixels = Math.max(holder.clientWidth - figures, Math.min(LEAST_NAME_PIXELS, holder.clientWidth / 2));
  element.style.cssText = `--name-width: ${pixels}px`;
  for (const [region, line] of lines) {
    const { row, outer } = region;
    const thread = row.tid !== undefined && (place.flat || !outer) ? ` ${visible(row.comm || "")}-${row.tid}` : "";
    const room = Math.max(
      Math.floor((pixels - indent * (2.4 + (place.flat ? 0 : region.level))) / character) - thread.length, 4);
    const name = shortened(lastName(row), room, differences.get(lastName(row)));
    const left = room - name.length - " in ".length;
    const within = place.flat && outer && left >= Math.min(lastName(outer.row).length, LEAST_FOR_TWO_PARTS)
      ? ` in ${shortened(lastName(outer.row), left, differences.get(lastName(outer.row)))}` : "";
    line.children[0].append(make("span", { class: "name" }, name), make("code", { class: "faint" }, within, thread));
  }
}

/**
 * @param {{key: string, title: string}} column
 * @param {number} index
 * @param {string | undefined} sortedBy
 */
function headingCell({ key, title }, index, sortedBy) {
  const button = make("button", { type: "button" },
    ...visible(title).split(/( )/).map((word) => word === " " ? word : make("span", {}, word)));
  const cell = make("th", index ? {} : { class: "left" }, button);
  if (sortedBy === key) cell.setAttribute("aria-sort", place.ascending ? "ascending" : "descending");
  button.onclick = () => {
    go({ sort: key, ascending: sortedBy === key ? !place.ascending : !index });
    byId("regions").querySelectorAll("button")[index].focus();
  };
  return cell;
}

/**
 * @param {Column[]} columns
 * @param {HTMLElement} body
 */
function tableNote(columns, body) {
  return [
    columns.some((column) => column.key.startsWith("self")) && "Self leaves out the regions inside.",
    columns.some((column) => column.key === "share") &&
      `% of profile is the share of all ${visible(place.event)} samples in this profile, weighted by their periods.`,
    marksLegend(body),
  ].filter(Boolean).join(" ");
}

function drawTable() {
  const columns = tableColumns();
  const matching = filtered();
  const all = listed(columns, matching);
  const matches = new Set(matching);
  const isOpen = openness();
  const body = make("tbody");
  const chosenAt = place.region ? all.indexOf(place.region) : -1;
  const shown = all.filter((region, index) => index < table.most || index === chosenAt);
  lines.clear();
  for (const region of shown) {
    body.appendChild(regionLine(region, columns, isOpen(region))).classList.toggle("faint", !matches.has(region));
  }
  const sortedBy = sortKey(columns);
  const headings = [{ key: "region", title: "region" }, ...columns].map(
    (column, index) => headingCell(column, index, sortedBy));
  const element = make("table", { role: "treegrid", "aria-label": "Regions" },
    make("thead", {}, make("tr", {}, ...headings)), body);
  const scrolled = byId("regions").scrollTop;
  if (all.length) fillNames(element, pixelsOfFigures(headings));
  byId("regions").replaceChildren(all.length ? element : hint("No region's name has that."));
  if (all.length > shown.length) {
    const more = make("button", { type: "button", class: "more" },
      `Show more of the other ${countText(all.length - shown.length)}`);
    more.onclick = () => {
      table.most *= 2;
      draw();
    };
    byId("regions").append(more);
  }
  byId("regions").scrollTop = scrolled;
  const count = (/** @type {Region[]} */ some) => countText(some.filter((region) => region.row.path.length).length);
  byId("region-count").textContent = place.filter.trim() ? `${count(matching)} of ${count(regions)}` : count(regions);
  byId("regions-note").textContent = tableNote(columns, body);
}

/** Only the table scrolls, since the reader may be looking at the flame graph. */
function revealChosenLine() {
  const line = place.region && lines.get(place.region);
  const holder = byId("regions");
  if (!line) return;
  const top = line.offsetTop - /** @type {HTMLElement} */ (holder.querySelector("thead")).offsetHeight;
  const bottom = line.offsetTop + line.offsetHeight - holder.clientHeight;
  holder.scrollTop = Math.min(Math.max(holder.scrollTop, bottom), top);
}

function markLines() {
  const [first] = lines.keys();
  const stop = place.region && lines.has(place.region) ? place.region : first;
  const found = regionsWithMatches();
  for (const [region, line] of lines) {
    line.setAttribute("aria-selected", String(region === place.region));
    line.classList.toggle("found", found.size > 0 && found.has(keyOf(region.row.path)));
    line.tabIndex = region === stop ? 0 : -1;
  }
}

function showTable() {
  const { region, event, perCall: each, filter, flat, sort, ascending, folded, except } = place;
  const isOffList = region && lines.size >= table.most && !lines.has(region);
  if (isOffList) drawnFor.delete(drawTable);
  drawIfChanged(drawTable, event, each, filter, flat, sort, ascending, folded, except, table.most, innerWidth);
  drawIfChanged(revealChosenLine, region);
  markLines();
}

/** @param {Region} region */
function focusLine(region) {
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
  const open = openness()(region);
  const target = member({
    ArrowDown: shown[index + 1] || region,
    ArrowUp: shown[index - 1] || region,
    ArrowLeft: (!place.flat && region.outer) || region,
    ArrowRight: (!place.flat && region.inner.length && shown[index + 1]) || region,
    Home: shown[0],
    End: shown[shown.length - 1],
    Enter: region,
  }, event.key);
  if (!target || event.altKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  if (folds(region) && event.key === (open ? "ArrowLeft" : "ArrowRight")) {
    adjust({ except: exceptionsWith([region], !open) });
    focusLine(region);
    return;
  }
  if (target !== place.region) adjust({ region: target, zoom: "" });
  focusLine(target);
}
