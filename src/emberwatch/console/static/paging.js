// A list from the API, newest first, that grows when asked and keeps itself current.

import { api } from "./api.js";
import { button, el, redraw } from "./dom.js";

const PAGE = 50;
const MOST = 500;

// `cursor` is the key that `before` goes by, and `draw` turns all the items into nodes.
export function pagedList(path, cursor, draw) {
  let [query, items, latest, seen] = [null, [], 0, null];
  const list = el("div", { class: "stack" });
  const older = button("Show older", () => load(items, PAGE));
  older.hidden = true;

  async function load(kept, limit) {
    const mine = ++latest;
    const before = kept.length ? `&before=${kept.at(-1)[cursor]}` : "";
    const found = await api(`${path}?${query}&limit=${limit}${before}`);
    if (mine !== latest) return;
    items = [...kept, ...found];
    older.hidden = found.length < limit;
    redraw(list, [items, String(query)], () => draw(items, String(query)));
  }
  function show(wanted) {
    query = wanted;
    return load([], PAGE);
  }
  function update({ events }) {
    if (seen !== null && seen !== events && items.length <= MOST) load([], Math.max(PAGE, items.length));
    seen = events;
  }
  return { nodes: [list, older], show, update };
}
