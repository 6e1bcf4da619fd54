// The site plan, with a pin for each camera.

import { api, state } from "./api.js";
import { button, card, el, field, heading, hint, input, put, redraw, row, select, toast } from "./dom.js";
import { STATES, stateOf } from "./words.js";
import { STEPS, fraction, pointOf } from "./zones.js";

const NAMED = 12;

function pin(camera, kind, named, href) {
  const label = `${camera.name}: ${STATES[kind].slice(2)}`;
  const node = el(href ? "a" : "span", { class: `pin badge ${kind}`, href, title: label, "aria-label": href && label },
    STATES[kind][0], named && ` ${camera.name}`);
  const [x, y] = camera.position;
  // It slides from its left end to its right, so that it never leaves the plan.
  Object.assign(node.style, { left: `${100 * x}%`, top: `${100 * y}%`, translate: `${-100 * x}% ${-100 * y}%` });
  return node;
}

// `only` limits it to some cameras, whose pins are then no links.
export function planView(only) {
  const [picture, pins] = [el("div"), el("div")];
  const node = el("div", { class: "plan" }, picture, pins);
  function update({ plan, cameras }) {
    node.hidden = !plan;
    redraw(picture, plan, () => plan && el("img", { src: `api/plan?${plan}`, alt: "The site plan" }));
    const placed = cameras.filter((camera) => camera.position && (only?.(camera) ?? true));
    const kind = (camera) => stateOf(camera).replace("checking", "quiet");
    redraw(pins, placed.map((camera) => [camera.name, camera.position, kind(camera)]), () => placed.map((camera) =>
      pin(camera, kind(camera), placed.length <= NAMED || kind(camera) === "alarm", !only && `#/cameras/${camera.id}`)));
  }
  return { node, update };
}

export function planPage() {
  const view = planView(() => true);
  const cameras = select({}, state.status.cameras.map(({ id, name }) => [id, name]));
  const chosen = () => state.status.cameras.find(({ id }) => id === cameras.value);
  const place = (position) => chosen() && api(`cameras/${cameras.value}`, "PATCH", { position });
  const upload = ({ target }) => target.files[0] && api("plan", "PUT", target.files[0]).then(() => toast("✓ The plan is saved."));
  Object.assign(view.node, {
    tabIndex: 0,
    role: "application",
    ariaLabel: "The site plan. The arrow keys move the chosen camera.",
    onclick: (event) => place(pointOf(event, view.node)),
    onkeydown(event) {
      if (!STEPS[event.key] || !chosen()) return;
      event.preventDefault();
      chosen().position = (chosen().position ?? [0.5, 0.5]).map((value, axis) => fraction(value + STEPS[event.key][axis] / 25));
      place(chosen().position);
    },
  });
  const placing = card("Place the cameras", field("Camera", cameras), hint("Click where it is, or use the arrow keys on the plan."),
    view.node, row(button("Take it off the plan", () => place(null)),
      button("Remove the plan", () => confirm("Remove the site plan?") && api("plan", "DELETE"))));
  const node = put(el("div", { class: "stack medium" }), heading("Site plan"),
    card("The picture", field("A PNG, JPEG or WebP of up to 20 MB", input(null, { type: "file", accept: "image/*", onchange: upload }))), placing);
  function update(status) {
    placing.hidden = !status.plan;
    view.update(status);
  }
  return { node, update };
}
