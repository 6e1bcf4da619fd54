// From nothing to a tested alarm in three steps, and the rest of a site's set-up.

import { addCamera } from "./add_camera.js";
import { addNotifier } from "./add_notifier.js";
import { api, may, state } from "./api.js";
import { button, card, el, field, heading, hint, link, more, redraw, row, select, toast } from "./dom.js";
import { drillControl } from "./drill.js";
import { tileGrid } from "./tiles.js";
import { badge, capital, faultText, moment, stateOf, trialText } from "./words.js";

const FEW = 4;

const item = (kind, { id, name }, marks, remarks, ...actions) =>
  el("div", { class: "item" }, el("strong", {}, name), marks,
    may("admin") && row(actions, link("Edit", `#/setup/${kind}/${id}`, "button", `Edit ${name}`)),
    remarks.filter(Boolean).map((text) => el("small", {}, text)));

function notifierItem(notifier) {
  const { id, name, kind, failure, succeeded, waiting, after_minutes } = notifier;
  let mark = failure ? badge("fault", "✕ Failing") : succeeded ? badge("quiet", "✓ Working") : badge("plain", "? Not tried");
  if (state.link !== "live") mark = badge("unknown");
  const test = () => api(`notifiers/${id}/test`, "POST").then((trial) => toast(trialText(trial)));
  return item("notifiers", notifier, mark, [
    failure && capital(failure),
    [kind, after_minutes && `after ${after_minutes} min`, succeeded ? `last success ${moment(succeeded)}` : "no success yet", waiting && `${waiting} waiting`].filter(Boolean).join(" · "),
  ], may("admin") && button("Test", test, null, `Test ${name}`));
}

export function setupPage() {
  const grid = tileGrid((all) => (all.length > FEW ? [] : all));
  const [cameras, notifiers, relays, chooser] = [el("div"), el("div"), el("div"), el("div")];
  const drill = el("div", {}, drillControl(() => chooser.querySelector("select").value));
  const admin = may("admin");
  const folded = (has, title, nodes) => admin && (has.length ? more(title, nodes) : nodes);
  const many = state.status.cameras.length > 3 * FEW;

  const node = el("div", { class: "stack medium" },
    heading("Set-up", admin && row(link("Users", "#/setup/users", "button"), link("Site plan", "#/setup/plan", "button"))),
    !admin && hint("Only an admin can change this."),
    card("1. Cameras", grid.node, many ? more("All the cameras", cameras) : cameras, folded(state.status.cameras, "Add a camera", addCamera())),
    card("2. Who is told", notifiers, folded(state.status.notifiers, "Add a phone or a notifier", addNotifier())),
    may("operator") && card("3. Test the whole chain",
      hint("A drill draws a flame on the live picture and notifies everyone, marked as a drill."), chooser, drill),
    card("Relays", hint("For sirens and fire panels."), relays, admin && row(link("Add a relay", "#/setup/relays", "button"))));

  function update(status) {
    grid.update(status);
    const kind = (camera) => stateOf(camera).replace("checking", "quiet");
    redraw(cameras, status.cameras.map((one) => [one.name, kind(one), one.fault]), () =>
      status.cameras.map((one) => item("cameras", one, badge(kind(one)), [status.cameras.length > FEW && faultText(one)])));
    redraw(notifiers, [status.notifiers, state.link], () => status.notifiers.map(notifierItem));
    redraw(relays, status.relays, () => status.relays.map((one) =>
      item("relays", one, one.failure ? badge("fault", "✕ Failing") : badge("plain", one.signal), [one.failure && capital(one.failure)])));
    const choices = status.cameras.map((camera) => [camera.id, camera.name]);
    redraw(chooser, choices, () => choices.length > 0 && field("Camera", select({}, choices)));
    drill.querySelector("button").disabled = !choices.length;
  }
  return { node, update };
}
