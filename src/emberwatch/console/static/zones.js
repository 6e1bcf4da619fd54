// Drawing ignore zones over a picture, by pointer or by keyboard. Points are fractions of it.

import { button, el, hint, put, svg } from "./dom.js";

const STEPS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const fraction = (value) => Math.round(Math.min(1, Math.max(0, value)) * 1000) / 1000;
const percent = (value) => `${100 * value}%`;

export function zoneEditor(save) {
  let zones = [];
  let corners = null;
  let cursor = [0.5, 0.5];
  const overlay = svg("svg", { class: "overlay", role: "application", "aria-label": "Ignore zones", onclick, onkeydown });
  const panel = el("div");

  function onclick(event) {
    if (!corners) return;
    const { left, top, width, height } = overlay.getBoundingClientRect();
    cursor = [(event.clientX - left) / width, (event.clientY - top) / height].map(fraction);
    addCorner();
  }
  function onkeydown(event) {
    if (!corners) return;
    if (STEPS[event.key]) cursor = cursor.map((value, axis) => fraction(value + STEPS[event.key][axis] / 50));
    else if (event.key === "Enter" || event.key === " ") addCorner();
    else if (event.key === "Escape") stop();
    else return;
    event.preventDefault();
    drawOverlay();
  }
  function addCorner() {
    corners.push(cursor);
    draw();
  }
  function start() {
    corners = [];
    draw();
    overlay.focus();
  }
  function stop() {
    corners = null;
    draw();
    panel.querySelector("button").focus();
  }
  async function keep(changed) {
    zones = (await save(changed)).ignore;
    stop();
  }

  function drawOverlay() {
    const shape = (points, kind) => svg("polygon", { points: points.join(" "), class: kind });
    const at = ([x, y]) => ({ cx: percent(x), cy: percent(y) });
    put(overlay,
      svg("svg", { viewBox: "0 0 1 1", preserveAspectRatio: "none" },
        zones.map((zone) => shape(zone)), corners && shape(corners, "new")),
      zones.map((zone, index) => {
        const [x, y] = [0, 1].map((axis) => zone.reduce((sum, point) => sum + point[axis], 0) / zone.length);
        return svg("text", { x: percent(x), y: percent(y) }, `Zone ${index + 1}`);
      }),
      corners?.map((point) => svg("circle", { ...at(point), r: 5 })),
      corners && svg("circle", { ...at(cursor), r: 11, class: "cursor" }));
    overlay.classList.toggle("drawing", Boolean(corners));
    overlay.setAttribute("tabindex", corners ? 0 : -1);
  }
  function draw() {
    drawOverlay();
    if (corners) {
      const done = button("Save zone", () => keep([...zones, corners]), "primary");
      done.disabled = corners.length < 3;
      put(panel, hint("Click three or more corners on the picture, or use the arrow keys and Enter."),
        el("div", { class: "row" }, done, button("Cancel", stop)));
      return;
    }
    put(panel, hint("Fire inside a zone is ignored. If it grows out of the zone, it alarms."),
      el("div", { class: "row" }, button("Draw a zone", start), zones.map((zone, index) =>
        button(`Remove zone ${index + 1}`, () => keep(zones.filter((other) => other !== zone))))));
  }

  function show(current) {
    if (JSON.stringify(current) === JSON.stringify(zones)) return;
    zones = current;
    draw();
  }
  draw();
  return { overlay, panel, show };
}
