// All that has happened, and who did it.

import { el, heading, hint, link } from "./dom.js";
import { cameraChoice, filterForm } from "./filters.js";
import { pagedList } from "./paging.js";
import { describe, moment } from "./words.js";

const KINDS = [
  ["alarm escalate reminder clear close", "Alarms"],
  ["fault recovered downtime", "Faults and downtime"],
  ["acknowledge mark", "Answers"],
  ["snooze wake", "Snoozes"],
  ["drill", "Drills"],
  ["add remove change rename accept learn forget", "Set-up"],
];

const entry = (event) => el("p", { class: "entry" },
  el("time", {}, moment(event.time)),
  el("span", {}, el("strong", {}, event.camera ?? "Service"), " ", describe(event), " ",
    event.incident && link(`incident ${event.incident}`, `#/incidents/${event.incident}`)));

export function activityPage() {
  const list = pagedList("events", "number", (events, filtered) =>
    el("div", { class: "card" }, events.map(entry), !events.length && hint(filtered ? "Nothing matches." : "Nothing has happened yet.")));
  const filters = filterForm({ camera: cameraChoice(), event: ["Kind", KINDS], by: ["Done by"] }, (query) => {
    const kinds = query.get("event")?.split(" ") ?? [];
    query.delete("event");
    for (const kind of kinds) query.append("event", kind);
    return list.show(query);
  });
  return { node: [heading("Activity"), filters, list.nodes], update: list.update };
}
