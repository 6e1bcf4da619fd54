// Every camera at once, the most urgent first.

import { el, heading, link, redraw } from "./dom.js";
import { planView } from "./plan.js";
import { tileGrid } from "./tiles.js";
import { STATES, URGENCY, badge, stateOf } from "./words.js";

export function wallPage() {
  // Cameras that are only checking stay where they are, or the wall would never hold still.
  const rank = (camera) => Math.min(URGENCY.indexOf(stateOf(camera)), URGENCY.indexOf("checking"));
  const grid = tileGrid((cameras) => [...cameras].sort((a, b) => rank(a) - rank(b)));
  const [summary, empty, plan] = [el("div", { class: "row" }), el("div"), planView()];
  function update(status) {
    grid.update(status);
    plan.update(status);
    const states = status.cameras.map(stateOf);
    const counts = URGENCY.map((kind) => [kind, states.filter((one) => one === kind).length]).filter(([, count]) => count);
    redraw(summary, counts, () => counts.map(([kind, count]) => badge(kind, `${count} ${STATES[kind].slice(2).toLowerCase()}`)));
    redraw(empty, !states.length, () => !states.length && el("p", {}, "There is no camera, so nothing is watched. ", link("Add one", "#/setup")));
  }
  return { node: [heading("Cameras", summary), empty, el("div", { class: "site" }, grid.node, plan.node)], update };
}
