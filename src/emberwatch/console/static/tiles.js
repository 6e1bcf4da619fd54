// Cameras' latest pictures, with their states.

import { state } from "./api.js";
import { el, redraw } from "./dom.js";
import { badge, directions, faultText, sight, silence, stateOf } from "./words.js";

const OLD_SECONDS = 8;

// Only pictures that can be seen are fetched, so that the status never waits behind a hundred.
const inView = new IntersectionObserver((entries) => {
  for (const { target, isIntersecting } of entries) target.shown(isIntersecting);
}, { rootMargin: "200px" });

function cameraTile(id) {
  const picture = el("img", { alt: "", hidden: true, fetchpriority: "low" });
  const caption = el("div", { class: "caption" });
  const node = el("a", { href: `#/cameras/${id}` }, el("div", { class: "frame" }, picture), caption);
  let [looks, visible, latest] = [0, false, null];
  node.shown = (now) => {
    visible = now;
    if (latest) fetchPicture();
  };
  inView.observe(node);
  picture.onerror = () => ([picture.hidden, looks] = [true, 0]);
  function fetchPicture() {
    if (latest.looks === looks || !latest.size || !visible || !picture.complete || document.hidden) return;
    looks = latest.looks;
    picture.src = `api/cameras/${id}/picture?n=${looks}`;
    picture.hidden = false;
  }
  function update(camera) {
    latest = camera;
    const kind = stateOf(camera);
    const old = camera.seconds_since_look > OLD_SECONDS;
    const remarks = kind === "unknown" ? [] : [
      ...new Set(state.status.open.filter((one) => one.camera === camera.name).map((one) =>
        `${sight(one)}, ${one.acknowledged_by ? `acknowledged by ${one.acknowledged_by}` : "not answered"}`)),
      faultText(camera),
      silence(camera),
      camera.drilling && "Drill under way",
      old && !camera.fault && `The picture is ${Math.round(camera.seconds_since_look)} s old`,
    ].filter(Boolean);
    node.className = `tile ${kind}${old || camera.fault ? " old" : ""}`;
    redraw(caption, [camera.name, kind, remarks, camera.location, camera.instructions], () => [
      el("strong", {}, camera.name), badge(kind), remarks.map((text) => el("small", {}, text)),
      kind === "alarm" && directions(camera),
    ]);
    fetchPicture();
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
    redraw(node, cameras.map((camera) => camera.id), () => cameras.map((camera) => tiles.get(camera.id).node));
    node.classList.toggle("many", cameras.length > 12);
  }
  return { node, update };
}
