// SPDX-License-Identifier: MIT
// One call of the chosen region, as perfgate report --call has it. The page holds only some of the calls.
"use strict";

const ENOUGH_SAMPLES = 20;

/**
 * The slowest first.
 * @param {Row} row
 */
function callsOf(row) {
  const found = slowDataOf(row);
  return found ? found.calls : [];
}

/**
 * For a rank that the page lacks, the next slower call.
 * @param {Row} row
 */
function chosenCall(row) {
  return callsOf(row).filter(({ rank }) => rank <= place.call).pop();
}

/**
 * @param {Row} row
 * @param {number} step
 * @returns {OneCall | undefined}
 */
function callBeside(row, step) {
  return callsOf(row)[callsOf(row).findIndex((call) => call === chosenCall(row)) + step];
}

/**
 * @param {OneCall[]} calls Those that it stands for. It opens the first.
 * @param {Record<string, string>} attributes
 * @param {Content} content
 */
function callButton(calls, attributes, content) {
  const ranks = calls.map(({ rank }) => rank).join(".");
  const button = make("button", { type: "button", "data-ranks": ranks, ...attributes }, content);
  button.onclick = () => {
    go({ call: calls[0].rank });
    byId("call-card").focus({ preventScroll: true });
    byId("call-card").scrollIntoView({ block: "nearest" });
  };
  return button;
}

/** @param {Row} row */
function markChosenCall(row) {
  const { rank } = chosenCall(row) || { rank: 0 };
  for (const button of document.querySelectorAll("[data-ranks]")) {
    button.setAttribute("aria-current", String(numbersIn(button.getAttribute("data-ranks") || "").includes(rank)));
  }
}

/**
 * @param {CallCause} cause
 * @returns {Content[]}
 */
function callCauseName(cause) {
  const telling = tellingFunctions(cause.stack || []);
  const named = (/** @type {string} */ words, /** @type {string | undefined} */ name) =>
    name ? [words, nameOf(name)] : [];
  const what = telling.length ? named("blocked in ", telling.join(" < "))
    : cause.kind === "region" ? ["the region ", nameOf(cause.inside.join(" \u203a "))]
      : cause.kind === "suspended" || cause.wakers_text || (cause.stack || []).length ? [cause.kind]
        : [causeName(cause)].flat();
  return [...what, ...cause.kind === "region" ? [] : named(", in the region ", cause.inside.join(" \u203a ")),
    ...cause.wakers_text ? [`, ${visible(cause.wakers_text)}`] : [],
    ...(cause.stack || []).length && cause.may_be ? [", or woken and waiting for a CPU"] : [],
    ...hindranceOf(cause), ...named(", while other threads ran ", cause.meanwhile)];
}

/**
 * @param {OneCall} call
 * @returns {Content[]}
 */
function mainCauseOf(call) {
  const { cause } = call;
  if (!call.recorded) return ["it has no record"];
  if (!cause) return [call.samples < ENOUGH_SAMPLES ? "too few samples to tell why" : "no one cause stands out"];
  return [`${timeText(cause.ns)} ${cause.kind === "function" || cause.kind === "region" ? "in " : ""}`,
    ...callCauseName(cause)];
}

/** @param {OneCall} call */
function noteOf(call) {
  if (!call.note) return [];
  return [make("span", { class: "note" }, make("span", { class: "faint" }, "note "), nameOf(call.note))];
}

/** @param {OneCall} call */
function standingOf(call) {
  const rank = countText(call.rank) + (call.last_rank > call.rank ? ` to ${countText(call.last_rank)}` : "");
  return [
    `Rank ${rank} of ${counted(call.calls, "call")}, the slowest first.`,
    call.typical && `A typical one takes ${timeText(call.typical.mean_ns)}.`,
    call.tid ? `It began at ${(call.start_ns / 1e9).toFixed(6)}, in perf script's time.`
      : "Open spans have no records, so if several were open, these are their means.",
  ].filter(Boolean).join(" ");
}

/** @param {OneCall} call */
function lacksStack({ cause }) {
  const stack = cause && cause.stack || [];
  return stack.length > 0 && !tellingFunctions(stack).length && !ranWith("--waits");
}

/**
 * @param {Row} row
 * @param {OneCall} call
 */
function callOf(row, call) {
  const took = `${call.open ? "was still open after" : "took"} ${timeText(call.duration_ns)}`;
  const lines = call.causes.map((cause) => [
    [timeText(cause.ns), meter(cause.ns / call.duration_ns)], call.typical ? timeText(cause.typical_ns) : "\u2013",
    callCauseName(cause)]);
  return [
    make("p", { id: "call-cause", "aria-live": "polite" },
      make("strong", {}, `${visible(lastName(row))} ${took}: `), ...mainCauseOf(call)),
    ...noteOf(call), hint(standingOf(call)),
    ...call.recorded ? timelineOf(call) : [],
    ...lines.length ? [smallTable(["this call", "typical", "function or wait"], lines)] : [],
    ...lacksStack(call) ? [hint("To see where short blocks were too, use ", code("perfgate record --waits"), ".")] : [],
  ];
}
