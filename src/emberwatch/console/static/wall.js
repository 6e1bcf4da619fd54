// Every camera at once, the most urgent first.

import { state } from "./api.js";
import { el, put } from "./dom.js";
import { setupPage } from "./setup.js";
import { tileGrid } from "./tiles.js";
import { URGENCY, badge, stateOf } from "./words.js";

export function wallPage() {
  if (!state.status.cameras.length) return setupPage();
  // Cameras that are only checking stay where they are, or the wall would never hold still.
  const rank = (camera) => Math.min(URGENCY.indexOf(camera.state), URGENCY.indexOf("checking"));
  const grid = tileGrid((cameras) => [...cameras].sort((a, b) => rank(a) - rank(b)));
  const summary = el("div", { class: "row" });
  function update(status) {
    grid.update(status);
    const states = status.cameras.map(stateOf);
    put(summary, URGENCY.filter((kind) => states.includes(kind)).map((kind) =>
      badge(kind, `${states.filter((one) => one === kind).length} ${kind}`)));
  }
  return { node: [el("div", { class: "heading" }, el("h1", {}, "Cameras"), summary), grid.node], update };
}
