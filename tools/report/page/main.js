// SPDX-License-Identifier: MIT
// Says what was run, and connects the controls.
"use strict";

/** @param {string} word */
function quoted(word) {
  return /^[\w%+,./:=@-]+$/.test(word) ? word : `'${word.replace(/'/g, "'\\''")}'`;
}

/** @param {Run} run */
function ending(run) {
  if (run.signal) return `by signal ${run.signal}`;
  return run.exit_status ? `with status ${run.exit_status}` : undefined;
}

function drawHeader() {
  const run = report.run || report;
  const machine = run.machine || {};
  document.title = `${visible(data.file)} \u2013 perfgate`;
  byId("title").textContent = visible(data.file);
  byId("command").textContent = visible((run.invocation || run.command || []).map(quoted).join(" "));
  fillList(byId("facts"), [
    ["Started", run.started && run.started.replace("T", " ").replace("Z", " UTC")],
    ["Ended", ending(run)],
    ["Mean of", (report.runs || 1) > 1 ? counted(report.runs || 1, "run") : undefined],
    ["Only in", [...new Set([...run.selected || [], ...report.selected || []])].join(", ")],
    ["Gate open, in all", run.open_ns ? timeText(run.open_ns) : undefined],
    ["Host", machine.host],
    ["Linux", machine.kernel && `${machine.kernel} ${machine.arch || ""}`],
    ["CPU", machine.cpu && `${machine.cpus || "?"} \u00d7 ${machine.cpu.replace(/, cpu family.*microcode \w+/, "")}`],
  ]);
  byId("warnings").hidden = !report.warnings.length;
  byId("warning-list").replaceChildren(...report.warnings.map(
    (warning) => make("p", {}, nameOf(warning.id), `: ${visible(warning.message)}`)));
}

/** @param {Row} row */
function drawTiles(row) {
  const time = row.time_ns || { total: null, self: null };
  const samples = member(row.samples, choice.event);
  const text = (/** @type {number | null | undefined} */ value, how = timeText) =>
    typeof value === "number" ? how(value) : undefined;
  const marked = (/** @type {"total" | "min" | "p50" | "p90" | "p99" | "max"} */ key) =>
    text(time[key], (value) => timeText(value) + overheadMark(row, key));
  fillList(byId("tiles"), [
    ["calls", text(row.calls, countText)],
    ["total", marked("total")],
    ["spread of the runs", text(time.spread_percent, (percent) => `\u00b1${percent.toFixed(1)}%`)],
    ["min", marked("min")], ["p50", marked("p50")], ["p90", marked("p90")], ["p99", marked("p99")],
    ["max", marked("max")],
    ["samples", text(samples && samples.total, countText)],
  ]);
}

function drawDurations() {
  if (!choice.region) return;
  const row = choice.region.row;
  const study = chosenStudy(row);
  byId("durations").replaceChildren(...durationsOf(row, study && study.threshold_ns));
  byId("slow").replaceChildren(...slowCallsOf(row));
}

function drawChosen() {
  if (!choice.region) return;
  const row = choice.region.row;
  byId("chosen").hidden = false;
  byId("chosen-name").textContent = row.path.map(visible).join(" \u203a ") || lastName(row);
  drawTiles(row);
  showFlame(row);
  showThresholds(row);
  drawDurations();
  byId("waits").replaceChildren(...waitsOf(row));
  byId("own-heading").textContent = row.path.length ? "Its own work" : "Top functions";
  byId("own").replaceChildren(...ownWorkOf(row));
}

function drawAll() {
  byId("region-count").textContent = countText((report.by_region || []).length);
  if (regions.length) drawTable();
  else {
    byId("regions").append(hint("This run has no figures for any region. Use ",
      code("perfgate stat --by-region"), " or ", code("perfgate record --waits"), "."));
  }
  drawChosen();
}

function setUpControls() {
  const events = /** @type {HTMLSelectElement} */ (byId("event"));
  const perCall = /** @type {HTMLInputElement} */ (byId("per-call"));
  const threshold = /** @type {HTMLSelectElement} */ (byId("threshold"));
  const names = [...new Set([report.events, data.flames && data.flames.events].flatMap(
    (object) => Object.keys(object || {})))];
  choice.event = names[0] || "";
  events.append(...names.map((name) => new Option(visible(name))));
  byId("event-choice").hidden = !names.length;
  byId("per-call-choice").hidden = !(report.by_region || []).some((row) => row.calls);
  events.onchange = perCall.onchange = () => {
    choice.event = names[events.selectedIndex] || "";
    choice.perCall = perCall.checked;
    drawAll();
  };
  threshold.onchange = () => {
    choice.slowShare = Number(threshold.value);
    drawDurations();
  };
}

drawHeader();
setUpControls();
setUpFlame();
drawAll();
