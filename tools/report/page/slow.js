// SPDX-License-Identifier: MIT
// The slow calls of the chosen region beside its typical ones, at the thresholds that html.c worked out.
"use strict";

/** A difference below this share of the calls' own is not worth a line. */
const LEAST_SHARE = 0.005;

/** @param {Row} row */
function slowDataOf(row) {
  return (data.slow || []).find(({ path }) => JSON.stringify(path) === JSON.stringify(row.path));
}

/** @param {Row} row */
function studiesOf(row) {
  const found = slowDataOf(row);
  return found ? found.thresholds : [];
}

/** @param {Study} study */
function slowShare(study) {
  return study.slow.calls / (study.slow.calls + study.typical.calls);
}

/**
 * The one nearest to the share that was last picked.
 * @param {Row} row
 * @returns {Study | undefined}
 */
function chosenStudy(row) {
  const distance = (/** @type {Study} */ study) => Math.abs(Math.log(slowShare(study) / place.slow));
  return [...studiesOf(row)].sort((a, b) => distance(a) - distance(b))[0];
}

/** @param {Row} row */
function listThresholds(row) {
  byId("threshold-choice").hidden = !studiesOf(row).length;
  byId("threshold").replaceChildren(...studiesOf(row).map((study) => new Option(
    `${timeText(study.threshold_ns)} or more: ${shareText(slowShare(study))} of the calls`, String(slowShare(study)))));
}

/** A call with less than this share of a suspension is named with its share. */
const WHOLE_SUSPENSION = 0.9;

/**
 * @param {Cause | CallCause} cause
 * @returns {Content[]}
 */
function hindranceOf({ thread_in: other }) {
  if (!other) return [];
  return [", while its thread was in ", nameOf(other.path.join(" \u203a ")),
    other.share < WHOLE_SUSPENSION ? ` for ${Math.round(100 * other.share)}% of that` : ""];
}

/**
 * @param {Cause | CallCause} cause
 * @returns {Content | Content[]}
 */
function causeName(cause) {
  const advice = (/** @type {string} */ aim) =>
    ranWith("--waits") ? [] : [`: ${aim}, use `, code("perfgate record --waits")];
  const doubt = cause.may_be ? ", or woken and waiting for a CPU" : "";
  if (cause.stack && cause.stack.length) return [waitStack(cause.kind, cause.stack), doubt].flat();
  if (cause.name !== undefined) return functionName(cause.name, cause.file);
  if (cause.kind === "blocked") return [`blocked${doubt}`, ...advice("to see where")];
  if (cause.kind === "preempted") return "preempted: ready to run, while other tasks had the CPU";
  if (cause.inside && cause.inside.length && cause.kind === "suspended") {
    return ["suspended in ", nameOf(cause.inside.join(" \u203a ")), ...hindranceOf(cause)];
  }
  if (cause.thread_in) return ["suspended", ...hindranceOf(cause)];
  if (cause.kind === "suspended") return "suspended: no thread was in the call, as at an await or in a queue";
  const candidates = cause.may_be || [];
  if (candidates.includes("elsewhere")) {
    return `in spans or jobs of other paths, which the thread entered${candidates.length > 1 ? ", or unseen" : ""}`;
  }
  const waits = candidates.filter((kind) => kind !== "running");
  return waits.length
    ? [waits.join(" or "), candidates.includes("running") ? ", or running but not sampled" : "",
      ...advice("to tell which")]
    : "running but not sampled: in a mode that the event leaves out, taken by a hypervisor, or missed at so high a -F";
}

/**
 * @param {Study} study
 * @param {Row} row
 */
function causeTables(study, row) {
  const gap = study.slow.mean_ns - study.typical.mean_ns;
  /** @type {<T extends Holdup | Cause>(title: string, list: T[], name: (part: T) => Content | Content[]) => Node[]} */
  const table = (title, list, name) => {
    const worth = list.filter((part) => Math.abs(part.difference_ns) >= LEAST_SHARE * gap);
    const doubt = (/** @type {Holdup | Cause} */ part) => "certain" in part && !part.certain ? "?" : "";
    return worth.length ? [smallTable(["difference", "slow", "typical", title], worth.map((part) => [
      [`${part.difference_ns > 0 ? "+" : ""}${timeText(part.difference_ns)}${doubt(part)}`,
        meter(part.difference_ns / gap)],
      timeText(part.slow_ns), timeText(part.typical_ns), name(part)]))] : [];
  };
  const unseen = member(row.wait_ns, "suspended") === undefined ? ", without its waits" : ", running or suspended";
  return [
    ...table("function or wait, per call", study.causes, causeName),
    ...table("who ended the waits, per call", study.wakers, (holdup) => visible(holdup.text)),
    ...table(`inner region, per call${row.waits ? "" : unseen}`, study.inner_regions, causeName),
  ];
}

/**
 * @param {Row} row
 * @param {Call[] | undefined} calls
 */
function worstTable(row, calls = []) {
  const isOpened = callsOf(row).length > 0;
  const lines = calls.map((call) => {
    const opened = callsOf(row).find(({ tid, start_ns }) => tid === call.tid && start_ns === call.start_ns);
    const took = timeText(call.duration_ns);
    return [opened ? callButton([opened], { class: "link" }, took) : took, String(call.tid),
      (call.start_ns / 1e9).toFixed(6), ...isOpened ? [opened ? [...mainCauseOf(opened), ...noteOf(opened)] : []] : []];
  });
  const headings = ["worst calls", "thread", "began at, in perf script's time", ...isOpened ? ["main cause"] : []];
  return lines.length ? [smallTable(headings, lines)] : [];
}

/** @param {Row} row */
function lacksStudy(row) {
  if (!row.histogram || !row.histogram.length) return [];
  if (!data.slow) {
    return [report.events ? hint("For what made them slow, make this page from the perf.data, and not from its JSON.")
      : hint("Counters do not say what made a call slow. For that, use ", code("perfgate record --waits"), ".")];
  }
  if (slowDataOf(row)) return [hint("All its calls took about as long.")];
  return [hint("This page compares the calls of the largest regions only. For this one, use ",
    code("perfgate report --region 'OUTER > INNER' --slowest=1%"), ".")];
}

/** @param {Row} row */
function slowCallsOf(row) {
  const study = chosenStudy(row);
  if (!study) return [...lacksStudy(row), ...worstTable(row, row.worst)];
  const { slow, typical } = study;
  const raised = (slowDataOf(row) || { raised: false }).raised;
  const notes = [
    raised && "Lower thresholds are left out: there, a sample's own interrupt is enough to make a call slow.",
    study.event && Object.keys(report.events || {}).length > 1 && `The samples are of ${visible(study.event)}.`,
    study.unfinished && `${counted(study.unfinished, "unfinished call")} left out: one that hung is among those.`,
    study.has_followers && "Other threads worked for it meanwhile, so the lines can add up to more than the call.",
    !study.too_few_samples && [...study.causes, ...study.inner_regions].some((cause) => !cause.certain) &&
      "A ? marks what is within the noise of the samples.",
  ];
  return [
    make("p", {}, `${counted(slow.calls, "slow call")} took ${timeText(slow.mean_ns)} on average, and the other ` +
      `${countText(typical.calls)} took ${timeText(typical.mean_ns)}. ` +
      `They have ${countText(slow.samples)} and ${countText(typical.samples)} samples.`),
    ...study.too_few_samples
      ? [hint(raised && study === studiesOf(row)[0]
        ? "The calls are too close to tell apart, and those that stand out have too few samples."
        : "There are too few samples to tell why. Pick more calls, or record for longer or with a higher -F.")]
      : causeTables(study, row),
    ...worstTable(row, study.worst),
    hint(notes.filter(Boolean).join(" ")),
  ];
}
