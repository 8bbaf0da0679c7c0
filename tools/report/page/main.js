// SPDX-License-Identifier: MIT
// Connects the controls to the place, and draws the page from the place alone.
"use strict";

/** @param {string} id */
function input(id) {
  return /** @type {HTMLInputElement} */ (byId(id));
}

/** @param {string} id */
function menu(id) {
  return /** @type {HTMLSelectElement} */ (byId(id));
}

const CHECKBOXES = /** @type {const} */ ([["per-call", "perCall"], ["flat", "flat"], ["callers", "callers"]]);
const TEXT_FIELDS = /** @type {const} */ (["filter", "search"]);

function chosenRegion() {
  return /** @type {Region} */ (place.region);
}

function drawTiles() {
  const row = chosenRegion().row;
  const spread = row.time_ns && row.time_ns.spread_percent;
  const tile = (/** @type {string} */ term, /** @type {Content[]} */ figure) =>
    figure.length ? [make("div", {}, make("dt", {}, visible(term)), make("dd", {}, ...figure))] : [];
  const columns = commonColumns(["min", "p50", "p90", "p99", "max"]);
  byId("chosen-name").textContent = row.path.map(visible).join(" \u203a ") || lastName(row);
  byId("tiles").replaceChildren(
    ...columns.flatMap((column) => tile(column.title, figureOf(column, row))),
    ...tile("spread of the runs' totals", typeof spread === "number" ? [`\u00b1${spread.toFixed(1)}%`] : []));
  byId("tiles-note").textContent = marksLegend(byId("tiles"));
}

/**
 * A card with nothing to show is left out.
 * @param {string} id
 * @param {Content[]} contents
 */
function fillCard(id, contents) {
  byId(id).replaceChildren(...contents);
  /** @type {HTMLElement} */ (byId(id).closest(".card")).hidden = !contents.length;
}

function drawThresholds() {
  listThresholds(chosenRegion().row);
}

function drawDurations() {
  const row = chosenRegion().row;
  const study = chosenStudy(row);
  if (study) menu("threshold").value = String(slowShare(study));
  fillCard("durations", durationsOf(row, study && study.threshold_ns));
  fillCard("slow", slowCallsOf(row));
}

function drawCall() {
  const row = chosenRegion().row;
  const call = chosenCall(row);
  fillCard("call", call ? callOf(row, call) : []);
  byId("slower").setAttribute("aria-disabled", String(!callBeside(row, -1)));
  byId("quicker").setAttribute("aria-disabled", String(!callBeside(row, 1)));
}

function drawWork() {
  const row = chosenRegion().row;
  drawTiles();
  fillCard("waits", waitsOf(row));
  fillCard("functions", functionsOf(chosenRegion()));
  fillCard("lines", sourceLinesOf(chosenRegion()));
  fillCard("counters", countersOf(row));
}

function drawControls() {
  for (const [id, key] of CHECKBOXES) input(id).checked = place[key];
  for (const id of TEXT_FIELDS) {
    if (input(id).value !== place[id]) input(id).value = place[id];
  }
  menu("event").selectedIndex = eventNames.indexOf(place.event);
  byId("fold-all").textContent = place.folded ? "Unfold all" : "Fold all";
  byId("fold-all").toggleAttribute("disabled", place.flat || place.filter.trim() !== "");
}

function draw() {
  if (!place.region) return;
  drawControls();
  showTable();
  drawIfChanged(drawWork, place.region, place.event, place.perCall);
  drawIfChanged(drawThresholds, place.region);
  drawIfChanged(drawDurations, place.region, place.slow);
  drawIfChanged(drawCall, place.region, place.call);
  markChosenCall(chosenRegion().row);
  if (!byId("flame-card").hidden) showFlame();
}

/** A control that could change nothing is left out. */
function hideIdleParts() {
  const named = regions.filter((region) => region.row.path.length);
  const nested = named.some((region) => region.outer);
  const shown = {
    "regions-card": named.length > 0,
    "chosen": regions.length > 0,
    "event-choice": eventNames.length > 0,
    "per-call-choice": named.some((region) => region.row.calls),
    "filter": named.length > 1,
    "flat-choice": nested,
    "fold-all": nested,
    "flame-card": data.flames && Object.keys(data.flames.events).length > 0,
    "callers-choice": named.length > 0,
  };
  for (const [id, isShown] of Object.entries(shown)) byId(id).hidden = !isShown;
  if (!named.length) byId("chosen-bar").append(byId("event-choice"));
}

function setUpControls() {
  /* After Back, a browser would fill them in by itself, and they would differ from the figures. */
  for (const control of document.querySelectorAll("input, select")) control.setAttribute("autocomplete", "off");
  menu("event").append(...eventNames.map((name) =>
    new Option(visible(name) + (member(report.events, name) || isWait(name) ? "" : " (no samples)"))));
  menu("event").onchange = () => go({ event: eventNames[menu("event").selectedIndex], zoom: "" });
  menu("threshold").onchange = () => go({ slow: Number(menu("threshold").value) });
  for (const [id, key] of CHECKBOXES) {
    input(id).onchange = () => go({ [key]: input(id).checked, ...key === "callers" ? { zoom: "" } : {} });
  }
  for (const id of TEXT_FIELDS) input(id).oninput = () => adjust({ [id]: input(id).value });
  byId("fold-all").onclick = () => go({ folded: !place.folded, except: "" });
  for (const [id, step] of Object.entries({ slower: -1, quicker: 1 })) {
    byId(id).onclick = () => go({ call: (callBeside(chosenRegion().row, step) || { rank: place.call }).rank });
  }
  window.onpopstate = followAddress;
  window.onblur = saveAddress;
  window.onresize = draw;
}

drawHeading();
hideIdleParts();
setUpControls();
setUpFlame();
setUpSearch();
followAddress();
