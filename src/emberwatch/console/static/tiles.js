// Cameras' latest pictures, with their states.

import { state } from "./api.js";
import { el, redraw } from "./dom.js";
import { badge, capital, sight, silence, stateOf } from "./words.js";

const OLD_SECONDS = 8;

function cameraTile(id) {
  const picture = el("img", { alt: "", hidden: true });
  const caption = el("div", { class: "caption" });
  const node = el("a", { href: `#/cameras/${id}` }, el("div", { class: "frame" }, picture), caption);
  let looks = 0;
  function update(camera) {
    const kind = stateOf(camera);
    const old = camera.seconds_since_look > OLD_SECONDS;
    const remarks = kind === "unknown" ? [] : [
      ...new Set(state.status.open.filter((one) => one.camera === camera.name).map((one) =>
        `${sight(one)}, ${one.acknowledged_by ? `acknowledged by ${one.acknowledged_by}` : "not answered"}`)),
      camera.fault && capital(camera.fault),
      silence(camera),
      camera.drilling && "Drill under way",
      old && !camera.fault && `The picture is ${Math.round(camera.seconds_since_look)} s old`,
    ].filter(Boolean);
    node.className = `tile ${kind}${old || camera.fault ? " old" : ""}`;
    redraw(caption, [kind, remarks], () => [
      el("strong", {}, camera.name), badge(kind), remarks.map((text) => el("small", {}, text)),
    ]);
    if (camera.looks !== looks && picture.complete && !document.hidden) {
      looks = camera.looks;
      picture.src = `api/cameras/${id}/picture?n=${looks}`;
      picture.hidden = false;
    }
  }
  return { node, update };
}

export function tileGrid(order = (cameras) => cameras) {
  const node = el("div", { class: "wall" });
  const tiles = new Map();
  function update(status) {
    const cameras = order(status.cameras);
    for (const camera of cameras) {
      if (!tiles.has(camera.id)) tiles.set(camera.id, cameraTile(camera.id));
      tiles.get(camera.id).update(camera);
    }
    const focused = document.activeElement;
    redraw(node, cameras.map((camera) => camera.id), () => cameras.map((camera) => tiles.get(camera.id).node));
    if (node.contains(focused)) focused.focus({ preventScroll: true });
    node.classList.toggle("many", cameras.length > 12);
  }
  return { node, update };
}
