// One camera, live, with its snooze, zones and sensitivity.

import { api, state } from "./api.js";
import { button, card, el, field, hint, put, redraw, select } from "./dom.js";
import { drillControl } from "./drill.js";
import { badge, capital, headline, silence, stateOf } from "./words.js";
import { zoneEditor } from "./zones.js";

const LEVELS = [["low", "Low"], ["normal", "Normal"], ["high", "High"]];
const SNOOZES = [[15, "15 min"], [60, "1 hour"], [240, "4 hours"]];
const FRAME_MS = 250;

export function cameraPage(id) {
  const first = state.status.cameras.find((camera) => camera.id === id);
  if (!first) return { node: hint("There is no such camera.") };
  const change = (values) => api(`cameras/${id}`, "PATCH", values);
  const snooze = (minutes) => () => api(`cameras/${id}/snooze`, "POST", { minutes });
  const level = (key, options) =>
    select({ onchange: (event) => change({ [key]: event.target.value || null }) }, options, first[key] ?? "");

  const picture = el("img", { alt: `Live picture from ${first.name}`, hidden: true });
  const zones = zoneEditor((ignore) => change({ ignore }));
  const frame = el("div", { class: "frame" }, picture, zones.overlay);
  const [badges, snoozed, changed] = [el("div", { class: "row" }), el("div"), el("div")];
  const fetchPicture = () => {
    if (!picture.isConnected) return;
    if (document.hidden) setTimeout(fetchPicture, 1000);
    else picture.src = `api/cameras/${id}/picture?live=true&n=${Date.now()}`;
  };
  picture.onload = picture.onerror = (event) => {
    picture.hidden = event.type === "error";
    setTimeout(fetchPicture, picture.hidden ? 1000 : FRAME_MS);
  };
  setTimeout(fetchPicture);

  const node = [
    el("div", { class: "heading" }, el("h1", {}, first.name), badges),
    changed,
    el("div", { class: "split" }, frame, el("div", { class: "stack" },
      card("Ignore zones", zones.panel),
      card("Snooze", hint("Fires are recorded meanwhile, but nobody is told."),
        el("div", { class: "row" }, SNOOZES.map(([minutes, text]) => button(text, snooze(minutes))), snoozed)),
      card("Sensitivity", el("div", { class: "row" },
        field("By day", level("sensitivity", LEVELS)),
        field("At night", level("night_sensitivity", [["", "As by day"], ...LEVELS])))),
      card("Drill", drillControl(() => id)))),
  ];
  function update(status) {
    const camera = status.cameras.find((one) => one.id === id);
    if (!camera) return put(badges, badge("fault", "Removed"));
    const incidents = status.open.filter((one) => one.camera === camera.name);
    redraw(badges, [stateOf(camera), camera.fault, silence(camera), incidents.map(headline)], () => [
      badge(stateOf(camera)),
      camera.fault && el("span", {}, capital(camera.fault)),
      silence(camera) && badge("plain", silence(camera)),
      incidents.map((one) => el("a", { href: `#/incidents/${one.id}` }, `Incident ${one.id}`)),
    ]);
    redraw(snoozed, camera.snoozed_seconds > 0, () => camera.snoozed_seconds > 0 && button("End snooze", snooze(0), "primary"));
    redraw(changed, camera.view_changed, () => camera.view_changed && card("Its view has changed",
      el("img", { class: "comparison", src: `api/cameras/${id}/view-change`, alt: "The view that it knew, and the new one" }),
      el("div", { class: "row" }, button("Accept the new view", () => api(`cameras/${id}/accept-view`, "POST"), "primary"),
        hint("Only if this is what it should be watching."))));
    if (camera.size) frame.style.aspectRatio = camera.size.join(" / ");
    frame.classList.toggle("old", Boolean(camera.fault));
    zones.show(camera.ignore);
  }
  return { node, update };
}
