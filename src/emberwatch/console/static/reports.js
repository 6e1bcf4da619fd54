// The printable report and the commissioning sheet.

import { TIME_ZONE } from "./api.js";
import { card, el, heading, hint, link, row } from "./dom.js";
import { filterForm } from "./filters.js";

const USUAL_DAYS = 30;

export function reportsPage() {
  const zone = `zone=${encodeURIComponent(TIME_ZONE)}`;
  const actions = (name) => [
    Object.assign(link("Open to print", `api/${name}.html?${zone}`, "button primary", `Open to print: the ${name} page`), { target: "_blank" }),
    Object.assign(link("Download", `api/${name}.html?${zone}`, "button", `Download the ${name} page`), { download: `${name}.html` }),
  ];
  const links = actions("report");
  const since = new Date(Date.now() - USUAL_DAYS * 864e5).toLocaleDateString("sv");
  const period = filterForm({}, (query) => links.forEach((one) => (one.href = `api/report.html?${query}&${zone}`)), { since });
  const node = el("div", { class: "stack medium" }, heading("Reports"),
    card("Report for a period",
      hint("How long each camera was watching, downtime, faults, alarms, drills, snoozes, and who did what."), period, row(links)),
    card("Commissioning sheet", hint("Each camera's picture, zones, smallest flame and last drill."), row(actions("commissioning"))));
  return { node };
}
