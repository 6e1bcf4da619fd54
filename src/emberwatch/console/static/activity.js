// All that has happened, and who did it.

import { api } from "./api.js";
import { button, el, hint } from "./dom.js";
import { describe, moment } from "./words.js";

const PAGE = 100;

export function activityPage() {
  const list = el("div", { class: "card" });
  let oldest;
  const more = button("Show older", load);
  async function load() {
    more.hidden = true;
    const events = await api(`events?limit=${PAGE}${oldest ? `&before=${oldest}` : ""}`);
    if (!oldest && !events.length) list.append(hint("Nothing has happened yet."));
    oldest = events.at(-1)?.number;
    more.hidden = events.length < PAGE;
    list.append(...events.map((event) => el("p", { class: "entry" },
      el("time", {}, moment(event.time)),
      el("span", {}, el("strong", {}, event.camera ?? "Service"), " ", describe(event), " ",
        event.incident && el("a", { href: `#/incidents/${event.incident}` }, `incident ${event.incident}`)))));
  }
  load();
  return { node: [el("div", { class: "heading" }, el("h1", {}, "Activity")), list, more] };
}
