// Drawing ignore zones over a picture, by pointer or by keyboard. Points are fractions of it.

import { api, may } from "./api.js";
import { button, el, hint, put, redraw, row, svg } from "./dom.js";
import { choice, days, hours, settingsForm, text } from "./inputs.js";

export const STEPS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
export const fraction = (value) => Math.round(Math.min(1, Math.max(0, value)) * 1000) / 1000;
const percent = (value) => `${100 * value}%`;

export function pointOf(event, node) {
  const { left, top, width, height } = node.getBoundingClientRect();
  return [(event.clientX - left) / width, (event.clientY - top) / height].map(fraction);
}

const INPUTS = {
  name: text("Zone name", { maxlength: 80, placeholder: "Barbecue" }),
  only: choice("It ignores", [["", "Flame and smoke"], ["fire", "Only flame"], ["smoke", "Only smoke"]]),
  hours: hours("Hours, if not all day"),
  days,
};
const titleOf = (zone, index) => zone.name ?? `Zone ${index + 1}`;
const limits = (zone, patrols) => [
  { fire: "only flame", smoke: "only smoke" }[zone.only], zone.hours, zone.days.length < 7 && zone.days.join(", "), patrols && `at view ${zone.view}`,
].filter(Boolean).join(" · ");

export function zoneEditor(path) {
  let [zones, view, cursor] = [[], 1, [0.5, 0.5]];
  // The zone that is being drawn or edited, if any.
  let draft = null;
  const overlay = svg("svg", { class: "overlay", role: "application", "aria-label": "Ignore zones", onclick, onkeydown });
  const panel = el("div");

  function addCorner() {
    // The first click on a zone that is being edited starts its outline anew.
    draft = { ...draft, view: view ?? draft.view, points: [...(draft.redrawn ? draft.points : []), cursor], redrawn: true };
    drawOverlay();
  }
  function onclick(event) {
    if (!draft) return;
    cursor = pointOf(event, overlay);
    addCorner();
  }
  function onkeydown(event) {
    if (!draft) return;
    if (STEPS[event.key]) cursor = cursor.map((value, axis) => fraction(value + STEPS[event.key][axis] / 50));
    else if (event.key === "Enter" || event.key === " ") addCorner();
    else if (event.key === "Escape") stop();
    else return;
    event.preventDefault();
    drawOverlay();
  }
  function start(zone) {
    if (!zone && !view) throw new Error("the camera is not at a view that it has learned; wait until it is");
    draft = zone ?? { points: [], view };
    draw();
    overlay.focus();
  }
  function stop() {
    draft = null;
    draw();
    panel.querySelector("button").focus();
  }
  async function save(_, values) {
    const { id, points, view } = draft;
    if (points.length < 3) throw new Error("click three or more corners on the picture first");
    zones = (await api(id ? `${path}/${id}` : path, id ? "PUT" : "POST", { ...values, points, view })).zones;
    stop();
  }

  function drawOverlay() {
    const shape = (points, kind) => svg("polygon", { points: points.join(" "), class: kind });
    const at = ([x, y]) => ({ cx: percent(x), cy: percent(y) });
    const here = zones.filter((zone) => zone.view === view && zone.id !== draft?.id);
    put(overlay,
      svg("svg", { viewBox: "0 0 1 1", preserveAspectRatio: "none" }, here.map((zone) => shape(zone.points)), draft && shape(draft.points, "new")),
      here.map((zone) => {
        const [x, y] = [0, 1].map((axis) => zone.points.reduce((sum, point) => sum + point[axis], 0) / zone.points.length);
        return svg("text", { x: percent(x), y: percent(y) }, titleOf(zone, zones.indexOf(zone)));
      }),
      draft?.points.map((point) => svg("circle", { ...at(point), r: 5 })),
      draft && svg("circle", { ...at(cursor), r: 11, class: "cursor" }));
    overlay.classList.toggle("drawing", Boolean(draft));
    overlay.setAttribute("tabindex", draft ? 0 : -1);
  }
  function item(zone, index) {
    const title = titleOf(zone, index);
    const remove = () => api(`${path}/${zone.id}`, "DELETE").then((camera) => show(camera.zones));
    return el("div", { class: "item" }, el("strong", {}, title),
      may("admin") && [button("Edit", () => start(zone), null, `Edit ${title}`), button("Remove", remove, null, `Remove ${title}`)],
      el("small", {}, limits(zone, zones.some((one) => one.view !== view))));
  }
  function draw() {
    drawOverlay();
    redraw(panel, draft ? "editing" : [zones, view], () => draft ? [
      hint(draft.id ? "Click new corners to draw it anew." : "Click three or more corners on the picture, or use the arrow keys and Enter."),
      settingsForm(INPUTS, draft, Object.values, save, "Save zone"), button("Cancel", stop),
    ] : [
      hint("Fire inside a zone is ignored. If it grows out of the zone, it alarms."),
      may("admin") && button("Draw a zone", () => start()), zones.map(item),
    ]);
  }

  function show(current) {
    if (JSON.stringify(current) === JSON.stringify(zones)) return;
    zones = current;
    draw();
  }
  function setView(number) {
    if (number === view) return;
    view = number;
    draw();
  }
  draw();
  return { overlay, panel, show, setView, isDrawing: () => Boolean(draft) };
}
