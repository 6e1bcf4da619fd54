// One camera, live, with its snooze, zones and sensitivity.

import { api, may, request, state } from "./api.js";
import { button, card, el, field, heading, hint, link, redraw, row, select } from "./dom.js";
import { drillControl } from "./drill.js";
import { lookAlikes } from "./look_alikes.js";
import { LEVELS, badge, directions, faultText, silence, stateOf } from "./words.js";
import { zoneEditor } from "./zones.js";

const SNOOZES = [[15, "15 min"], [60, "1 hour"], [240, "4 hours"]];
const FRAME_MS = 250;

// It holds still while a zone is drawn, as a patrolling camera would move on meanwhile.
function livePicture(path, zones) {
  const picture = el("img", { alt: "The live picture", hidden: true });
  async function next() {
    if (!picture.isConnected) return URL.revokeObjectURL(picture.src);
    try {
      if (document.hidden) throw new Error("nobody is looking");
      const reply = await request(`${path}/picture?live=true`);
      const blob = await reply.blob();
      if (!zones.isDrawing()) {
        URL.revokeObjectURL(picture.src);
        Object.assign(picture, { src: URL.createObjectURL(blob), hidden: false });
        zones.setView(Number(reply.headers.get("X-View")) || null);
      }
      setTimeout(next, FRAME_MS);
    } catch {
      setTimeout(next, 1000);
    }
  }
  setTimeout(next);
  return picture;
}

function remedies(camera, path) {
  const post = (action, body) => () => api(`${path}/${action}`, "POST", body);
  if (camera.certificate) {
    return card("Its certificate has changed",
      el("p", {}, "It is not sent its password, as something else may be posing as it. The new one is SHA-256 ", el("code", {}, camera.certificate)),
      row(may("admin") && button("Accept the new certificate", post("accept-certificate", { certificate: camera.certificate }), "primary"),
        hint("Only if you know that it was replaced, reset or updated.")));
  }
  if (camera.view_changed) {
    return card("Its view has changed",
      el("img", { class: "comparison", src: `api/${path}/view-change`, alt: "The view that it knew, and the new one" }),
      row(may("operator") && button("Accept the new view", post("accept-view"), "primary"),
        hint("Only if this is what it should be watching. Check its zones afterwards.")));
  }
  return camera.fault && may("operator") && row(button("Reconnect now", post("reconnect")));
}

export function cameraPage(id) {
  if (!state.status.cameras.some((camera) => camera.id === id)) return { node: heading("There is no such camera") };
  const path = `cameras/${id}`;
  const snooze = (minutes) => () => api(`${path}/snooze`, "POST", { minutes });
  const level = (key, options) =>
    select({ disabled: !may("admin"), onchange: ({ target }) => api(path, "PATCH", { [key]: target.value || null }) }, options);
  const levels = { sensitivity: level("sensitivity", LEVELS), night_sensitivity: level("night_sensitivity", [["", "As by day"], ...LEVELS]) };

  const zones = zoneEditor(`${path}/zones`);
  const learning = lookAlikes(`${path}/look-alikes`);
  const frame = el("div", { class: "frame" }, livePicture(path, zones), zones.overlay);
  const [title, snoozed, problem, where] = [el("div", { class: "heading" }), el("div"), el("div"), el("div", { class: "stack" })];
  const node = [title, problem, where,
    el("div", { class: "split" }, el("div", { class: "stack" }, frame, card("Look-alikes", learning.node)), el("div", { class: "stack" },
      card("Ignore zones", zones.panel),
      may("operator") && card("Snooze", hint("Fires are recorded meanwhile, but nobody is told."),
        row(SNOOZES.map(([minutes, text]) => button(text, snooze(minutes))), snoozed)),
      card("Sensitivity", row(field("By day", levels.sensitivity), field("At night", levels.night_sensitivity))),
      may("operator") && card("Drill", drillControl(() => id)),
      may("admin") && row(link("Edit this camera", `#/setup/${path}`, "button"))))];

  function update(status) {
    const camera = status.cameras.find((one) => one.id === id);
    frame.classList.toggle("old", !camera || Boolean(camera.fault));
    if (!camera) return redraw(title, null, () => el("h1", {}, "This camera has been removed"));
    const incidents = status.open.filter((one) => one.camera === camera.name).map((one) => one.id);
    redraw(title, [camera.name, stateOf(camera), camera.fault, silence(camera), incidents], () => [
      el("h1", {}, camera.name),
      row(badge(stateOf(camera)), [faultText(camera), silence(camera)].map((text) => text && el("span", {}, text)),
        incidents.map((one) => link(`Incident ${one}`, `#/incidents/${one}`))),
    ]);
    redraw(where, [camera.location, camera.instructions], () => directions(camera));
    redraw(snoozed, camera.snoozed_seconds > 0, () => camera.snoozed_seconds > 0 && button("End snooze", snooze(0), "primary"));
    redraw(problem, [camera.view_changed, camera.certificate, Boolean(camera.fault)], () => remedies(camera, path));
    for (const [key, menu] of Object.entries(levels)) if (menu.value !== (camera[key] ?? "")) menu.value = camera[key] ?? "";
    if (camera.size) frame.style.aspectRatio = camera.size.join(" / ");
    zones.show(camera.zones);
    learning.update(status);
  }
  return { node, update };
}
