// From nothing to a tested alarm in three steps.

import { api } from "./api.js";
import { button, card, el, field, form, hint, redraw, select, toast } from "./dom.js";
import { drillControl } from "./drill.js";
import { tileGrid } from "./tiles.js";
import { badge, capital } from "./words.js";

const input = (name, more) =>
  el("input", { name, autocomplete: "off", autocapitalize: "none", spellcheck: "false", ...more });

const remover = (kind, { id, name }) =>
  button("Remove", () => confirm(`Remove ${name}?`) && api(`${kind}/${id}`, "DELETE"));

const tell = (trial) => toast(`${trial.ok ? "✓" : "✕"} ${capital(trial.message)}.`);

export function setupPage() {
  const grid = tileGrid();
  const [cameras, notifiers, chooser] = [el("div"), el("div"), el("div")];
  const addCamera = (values, node) => api("cameras", "POST", values).then(() => node.reset());
  const addNotifier = (values, node) => api("notifiers", "POST", values).then(tell).then(() => node.reset());
  const drill = el("div", {}, drillControl(() => chooser.querySelector("select").value));

  const node = el("div", { class: "stack medium" },
    el("h1", {}, "Set-up"),
    card("1. Add a camera", grid.node, cameras, form(addCamera,
      field("Camera name", input("name", { required: true, maxlength: 80, placeholder: "Shed" })),
      field("Stream URL", input("url", { required: true, placeholder: "rtsp://192.168.1.20/stream1" })),
      el("div", { class: "pair" }, field("User", input("user")),
        field("Password", input("password", { type: "password", autocomplete: "new-password" }))),
      el("button", { class: "primary" }, "Add camera"))),
    card("2. Say who is told", notifiers, form(addNotifier,
      field("Notifier name", input("name", { required: true, maxlength: 80, placeholder: "My phone" })),
      field("Notifier URL", input("url", { required: true, placeholder: "ntfys://ntfy.example.org/my-topic" })),
      hint("Any Apprise URL, an https:// webhook, or an mqtt:// broker. It is sent a test message."),
      el("button", { class: "primary" }, "Add notifier"))),
    card("3. Test the whole chain",
      hint("A drill draws a flame on the live picture and notifies everyone, marked as a drill."), chooser, drill));

  function update(status) {
    grid.update(status);
    const added = status.cameras.filter((camera) => camera.removable);
    redraw(cameras, added.map((camera) => camera.id), () => added.map((camera) =>
      el("div", { class: "item" }, el("strong", {}, camera.name), remover("cameras", camera))));
    redraw(notifiers, status.notifiers, () => status.notifiers.map((notifier) =>
      el("div", { class: "item" },
        el("strong", {}, notifier.name),
        notifier.failure ? badge("fault", `✕ ${capital(notifier.failure)}`) : badge("plain", notifier.kind),
        button("Test", () => api(`notifiers/${notifier.id}/test`, "POST").then(tell)),
        notifier.removable && remover("notifiers", notifier))));
    const choices = status.cameras.map((camera) => [camera.id, camera.name]);
    redraw(chooser, choices, () => choices.length > 0 && field("Camera", select({}, choices)));
    drill.querySelector("button").disabled = !choices.length;
  }
  return { node, update };
}
