// SPDX-License-Identifier: MIT
// The chosen region's top functions, source lines and counters.
"use strict";

const CHARACTERS_OF_A_BUTTON = 24;

/**
 * @param {string} name
 * @param {string | undefined} file
 */
function functionName(name, file) {
  return [nameOf(name), make("span", { class: "faint" }, file ? ` (${visible(file)})` : "")];
}

/**
 * The largest of a region and of those inside it. Each has its own largest, so as many of these are exact.
 * @template {{samples: number, period: number}} T
 * @param {Region} region
 * @param {(row: Row) => Record<string, T[]> | undefined} listsOf
 */
function topItems(region, listsOf) {
  /** @type {(of: Region) => {item: T, within: Region}[][]} */
  const lists = (of) => [
    (member(listsOf(of.row), place.event) || []).map((item) => ({ item, within: of })), ...of.inner.flatMap(lists)];
  const all = lists(region);
  const most = all.reduce((length, list) => Math.max(length, list.length), data.top || 0);
  return all.flat().sort((a, b) => b.item.period - a.item.period).slice(0, most);
}

/**
 * @template {{samples: number, period: number}} T
 * @param {Region} region
 * @param {{item: T, within: Region}[]} items
 * @param {string} title
 * @param {(item: T) => Content[]} label
 */
function samplesTable(region, items, title, label) {
  const whole = sampled(region.row, "period").total || 0;
  const isPart = shareOfProfile(whole) !== 1;
  const each = place.perCall && region.row.calls;
  const headings = [...isPart ? ["% of region"] : [], "% of profile", each ? "samples per call" : "samples",
    items.some(({ within }) => within !== region) ? `${title}, by region` : title];
  return smallTable(headings, items.map(({ item, within }) => [
    [shareText(whole && item.period / whole), meter(whole && item.period / whole)],
    ...isPart ? [shareText(shareOfProfile(item.period) || 0)] : [],
    countText(item.samples / (each || 1)), [...label(item), ...within === region ? [] : [" ", regionButton(within)]]]));
}

/** @param {Region} region */
function regionButton(region) {
  const name = lastName(region.row);
  const title = `In the region ${region.row.path.map(visible).join(" \u203a ")}`;
  const button = make("button", { type: "button", class: "key kind-region", title },
    shortened(name, CHARACTERS_OF_A_BUTTON, differences.get(name)));
  button.onclick = () => go(choosing(region));
  return button;
}

/** @param {Region} region */
function functionsOf(region) {
  const items = topItems(region, (row) => row.functions);
  return items.length ? [samplesTable(region, items, "function", (item) => functionName(item.name, item.file))] : [];
}

/** @param {SourceLine} item */
function sourceLineName(item) {
  const within = ` in ${item.function}${item.inlined_in ? `, inlined in ${item.inlined_in}` : ""}`;
  const faint = (/** @type {string} */ text) => make("span", { class: "faint" }, visible(text));
  if (!item.source) return [...functionName(item.function, item.file), faint(": no line")];
  const name = nameOf(`${item.source.split("/").pop()}:${item.line}`);
  name.title = visible(item.source);
  return [name, faint(within)];
}

/** @param {Region} region */
function sourceLinesOf(region) {
  const items = topItems(region, (row) => row.lines);
  if (items.some(({ item }) => item.source)) return [samplesTable(region, items, "line", sourceLineName)];
  return items.length ? [hint("These functions have no debug information. Compile them with ", code("-g"),
    ", or install their debug package.")] : [];
}

/** @param {Row} row */
function countersOf(row) {
  const counters = Object.entries(row.counters || {});
  if (!counters.length) return [];
  const list = smallTable([...["self", "total", "overhead"].map(perCallTitle), "counted for", "counter"],
    counters.map(([name, figure]) => {
      const [self, total, overhead] = [figure.self, figure.total, figure.overhead].map((sum) => {
        const value = perCall(row, sum);
        return value === null ? "\u2013" : (isClock(name) ? timeText : countText)(value);
      });
      return [self, [total, ...markElements(marksOfTotal(figure))], overhead,
        `${shareText((figure.running_percent === undefined ? 100 : figure.running_percent) / 100)} of the time`,
        nameOf(name)];
    }));
  return [list, hint(marksLegend(list))];
}
