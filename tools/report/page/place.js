// SPDX-License-Identifier: MIT
// What the reader has picked. It is all kept in the address, so that Back, a reload and a sent link lead to it.
"use strict";

/** Browsers refuse a page that changes its address too often, as a held key would. */
const ADDRESS_DELAY_MS = 300;

const FIRST_PLACE = {
  /** @type {Region | undefined} */
  region: regions.find((region) => region.row.path.length) || regions[0],
  event: eventNames[0] || "",
  perCall: false,
  filter: "",
  flat: false,
  sort: "",
  ascending: false,
  folded: false,
  /** The numbers of the regions that are open though all are folded, or the reverse, with dots between. */
  except: "",
  /** From the region's frame to the zoomed one, the rank of each among its siblings, with dots between. */
  zoom: "",
  callers: false,
  search: "",
  /** The share of the calls that are slow. */
  slow: 0.01,
  /** The rank of the call that is shown, as --call takes it. */
  call: 1,
};

/** @typedef {typeof FIRST_PLACE} Place */

const place = { ...FIRST_PLACE };
let addressTimer = 0;

/** @param {string} numbers With dots between. */
function numbersIn(numbers) {
  return numbers ? numbers.split(".").map(Number) : [];
}

function addressOfPlace() {
  const parameters = new URLSearchParams();
  const { region, ...rest } = place;
  if (region && region !== FIRST_PLACE.region) {
    for (const name of region.row.path) parameters.append("region", name);
    if (!region.row.path.length) parameters.set("whole", "true");
    if (region.row.tid !== undefined) parameters.set("thread", String(region.row.tid));
  }
  for (const [key, value] of Object.entries(rest)) {
    if (value !== FIRST_PLACE[/** @type {keyof Place} */ (key)]) parameters.set(key, String(value));
  }
  return `#${parameters}`;
}

/** A link may have been made for another profile. What this one lacks is left as it is at first. */
function readAddress() {
  const parameters = new URLSearchParams(location.hash.slice(1));
  const path = parameters.getAll("region");
  const tid = parameters.has("thread") ? Number(parameters.get("thread")) : undefined;
  for (const [key, first] of Object.entries(FIRST_PLACE)) {
    const text = parameters.get(key);
    const value = text === null ? first
      : typeof first === "boolean" ? text === "true" : typeof first === "number" ? Number(text) : text;
    Object.assign(place, { [key]: value });
  }
  place.region = ((path.length || parameters.has("whole")) && regionsByKey.get(keyOf(path, tid))) ||
    FIRST_PLACE.region;
  if (!eventNames.includes(place.event)) place.event = FIRST_PLACE.event;
  if (!(place.slow > 0)) place.slow = FIRST_PLACE.slow;
  if (!(place.call >= 1)) place.call = FIRST_PLACE.call;
}

function saveAddress() {
  if (addressTimer) history.replaceState(null, "", addressOfPlace());
  clearTimeout(addressTimer);
  addressTimer = 0;
}

/**
 * A step that Back undoes.
 * @param {Partial<Place>} changes
 */
function go(changes) {
  const before = addressOfPlace();
  saveAddress();
  Object.assign(place, changes);
  if (addressOfPlace() !== before) history.pushState(null, "", addressOfPlace());
  draw();
}

/**
 * A step too small for that, such as a typed letter.
 * @param {Partial<Place>} changes
 */
function adjust(changes) {
  Object.assign(place, changes);
  addressTimer = addressTimer || setTimeout(saveAddress, ADDRESS_DELAY_MS);
  draw();
}

function followAddress() {
  clearTimeout(addressTimer);
  addressTimer = 0;
  readAddress();
  draw();
}

/** @type {Map<() => void, unknown[]>} */
const drawnFor = new Map();

/**
 * @param {() => void} drawPart
 * @param {...unknown} inputs All that it depends on.
 */
function drawIfChanged(drawPart, ...inputs) {
  const before = drawnFor.get(drawPart);
  drawnFor.set(drawPart, inputs);
  if (!before || inputs.some((input, i) => input !== before[i])) drawPart();
}

/**
 * Of the chosen event's period in the whole profile.
 * @param {number | null | undefined} period
 */
function shareOfProfile(period) {
  const event = member(report.events, place.event);
  return event && event.period && typeof period === "number" ? period / event.period : null;
}

/**
 * A row's sum as it is to be shown: whole, or for one call.
 * @param {Row} row
 * @param {number | null | undefined} sum
 */
function perCall(row, sum) {
  if (typeof sum !== "number") return null;
  return !place.perCall ? sum : row.calls ? sum / row.calls : null;
}

/** @param {string} title Of a figure that perCall() gave. */
function perCallTitle(title) {
  return place.perCall ? `${title} per call` : title;
}
