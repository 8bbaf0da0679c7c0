// SPDX-License-Identifier: MIT
// Lays out the frames of a comparison's flame graph, and colours each by its difference.
"use strict";

(() => {
  const ROW = 20;
  const flame = document.getElementById("flame");
  const widths = document.getElementById("widths");
  const root = { inner: [], depth: -1, old: 0, new: 0 };
  const line = [root];
  let zoomed = root;

  const frames = [...flame.children].map((element) => {
    const depth = Number(element.dataset.depth);
    const frame = {
      element, depth, outer: line[depth], inner: [],
      old: Number(element.dataset.old), new: Number(element.dataset.new),
    };
    frame.outer.inner.push(frame);
    line[depth + 1] = frame;
    return frame;
  });

  function describe(frame) {
    const percent = 100 * (frame.new / frame.old - 1);
    const change = frame.old ? `${percent > 0 ? "+" : ""}${percent.toFixed(1)}%` : "new";
    return `${frame.element.textContent}: ${frame.element.dataset.amounts} (${change})`;
  }

  // A difference that is small beside the whole stays pale, even if it is the largest.
  function colour(frame, largest) {
    const difference = frame.new - frame.old;
    frame.element.classList.toggle("more", difference > 0);
    frame.element.classList.toggle("less", difference <= 0);
    frame.element.style.setProperty("--strength", (Math.abs(difference) / largest).toFixed(2));
  }

  function draw() {
    const side = widths.value;
    const shown = [];
    const place = (frame, left, width) => {
      if (frame.element) {
        Object.assign(frame.element.style, { left: `${left}%`, width: `${width}%`, top: `${frame.depth * ROW}px` });
        frame.element.hidden = false;
      }
    };
    const spread = (frame, left) => {
      const width = 100 * frame[side] / zoomed[side];
      if (!(width > 0.05))
        return;
      place(frame, left, width);
      shown.push(frame);
      for (const inner of frame.inner) {
        spread(inner, left);
        left += 100 * inner[side] / zoomed[side];
      }
    };

    if (!zoomed[side])
      zoomed = root;
    frames.forEach((frame) => { frame.element.hidden = true; });
    spread(zoomed, 0);
    const largest = shown.reduce((most, frame) => Math.max(most, Math.abs(frame.new - frame.old)), zoomed[side] / 50);
    for (let outer = zoomed.outer; outer; outer = outer.outer)
      place(outer, 0, 100);
    frames.forEach((frame) => colour(frame, Math.max(largest, Math.abs(frame.new - frame.old))));
    flame.style.height = `${ROW * (1 + shown.reduce((most, frame) => Math.max(most, frame.depth), 0))}px`;
  }

  function zoom(frame) {
    zoomed = frame;
    draw();
  }

  for (const frame of frames) {
    const tell = () => { document.getElementById("frame").textContent = describe(frame); };
    frame.element.addEventListener("mouseenter", tell);
    frame.element.addEventListener("focus", tell);
    frame.element.addEventListener("click", () => zoom(frame));
  }
  for (const frame of root.inner) {
    root.old += frame.old;
    root.new += frame.new;
  }
  widths.addEventListener("change", draw);
  document.getElementById("reset").addEventListener("click", () => zoom(root));
  flame.addEventListener("keydown", (event) => event.key === "Escape" && zoom(root));
  flame.hidden = false;
  draw();
})();
