// SPDX-License-Identifier: MIT
// What was run, how it ended, and what the reader must know before trusting a figure.
"use strict";

/** x86 and arm64 number them alike. */
const SIGNALS = ["", "HUP", "INT", "QUIT", "ILL", "TRAP", "ABRT", "BUS", "FPE", "KILL", "USR1", "SEGV", "USR2", "PIPE",
  "ALRM", "TERM", "STKFLT", "CHLD", "CONT", "STOP", "TSTP", "TTIN", "TTOU", "URG", "XCPU", "XFSZ", "VTALRM", "PROF",
  "WINCH", "IO", "PWR", "SYS"];
const CRASHES = ["ILL", "TRAP", "ABRT", "BUS", "FPE", "SEGV", "SYS"];
/** The usual ways to end the recording of a server. */
const STOPS = ["INT", "TERM"];
const UNFINISHED_LISTED = 3;

/** @param {string} word */
function quoted(word) {
  return /^[\w%+,./:=@-]+$/.test(word) ? word : `'${word.replace(/'/g, "'\\''")}'`;
}

/**
 * The terminal's messages follow "perfgate: ".
 * @param {string} message
 */
function sentence(message) {
  const capital = message.startsWith("perf") ? message : message.charAt(0).toUpperCase() + message.slice(1);
  return visible(capital.replace(/\.?$/, "."));
}

/** @param {number} signal */
function signalName(signal) {
  return SIGNALS[signal] ? `SIG${SIGNALS[signal]}` : `signal ${signal}`;
}

/** @returns {string} Empty, if it ended well. */
function badEnd() {
  const { signal, exit_status: status } = run;
  /* perf stat ends well whatever becomes of the program. */
  if (!signal && report.warnings.some(({ id }) => id === "killed")) return "The program was killed by a signal";
  if (!signal) return status ? `The run failed with exit status ${status}` : "";
  if (STOPS.includes(SIGNALS[signal])) return "";
  return `The program ${CRASHES.includes(SIGNALS[signal]) ? "crashed with" : "was killed by"} ${signalName(signal)}`;
}

function drawEnd() {
  const open = regions.filter(({ row, inner }) => row.unfinished && !inner.some((region) => region.row.unfinished));
  const paths = open.slice(0, UNFINISHED_LISTED).flatMap(
    ({ row }, i) => [i ? ", " : " Still open at the end: ", nameOf(row.path.join(" \u203a "))]);
  const more = open.length > UNFINISHED_LISTED ? ` and ${countText(open.length - UNFINISHED_LISTED)} more` : "";
  byId("end").hidden = !badEnd();
  byId("end-heading").textContent = badEnd();
  byId("end-text").replaceChildren("These figures are of the run up to then.", ...paths, open.length ? `${more}.` : "");
}

/** @returns {Content[]} */
function notice() {
  if (data.notice) return [sentence(data.notice)];
  if (report.events && !eventNames.length) return ["There are no samples to show."];
  if (report.events && !report.labelled && run.met_names === false) return [];
  if (report.events && !report.labelled) return ["The file has no labels, so this is a plain profile."];
  if (regions.length) return [];
  if (report.by_region || ranWith("--by-region")) return ["No region was entered."];
  return ["This run counted all its regions together. For a table of them, use ",
    code("perfgate stat --by-region"), "."];
}

/** A page made from JSON has the share, and not the terminal's sentence. */
function outsideText() {
  const share = report.outside_share;
  return data.outside ||
    (share ? `${shareText(share)} of the samples were left out, as those outside regions are.` : "");
}

function drawHeading() {
  const machine = run.machine || {};
  document.title = `${visible(data.file)} \u2013 perfgate`;
  byId("title").textContent = visible(data.file);
  byId("command").textContent = visible((run.invocation || run.command || []).map(quoted).join(" "));
  fillList(byId("facts"), [
    ["Started", run.started && run.started.replace("T", " ").replace("Z", " UTC")],
    ["Stopped by", run.signal && !badEnd() ? signalName(run.signal) : undefined],
    ["Mean of", (report.runs || 1) > 1 ? counted(report.runs || 1, "run") : undefined],
    ["Only in", [...new Set([...run.selected || [], ...report.selected || []])].join(", ")],
    ["Time in regions", run.open_ns ? timeText(run.open_ns) : undefined],
    ["Host", machine.host],
    ["Linux", machine.kernel && `${machine.kernel} ${machine.arch || ""}`],
    ["CPU", machine.cpu && `${machine.cpus || "?"} \u00d7 ${machine.cpu.replace(/, cpu family.*microcode \w+/, "")}`],
  ]);
  byId("outside").textContent = outsideText();
  byId("stack-advice").hidden = !report.stack_advice;
  byId("stack-advice").textContent = sentence(report.stack_advice || "");
  drawEnd();
  byId("notice").hidden = !notice().length;
  byId("notice").replaceChildren(...notice());
  byId("warnings").hidden = !report.warnings.length;
  byId("warning-list").replaceChildren(...report.warnings.map(
    (warning) => make("p", {}, nameOf(warning.id), `: ${visible(warning.message)}`)));
}
