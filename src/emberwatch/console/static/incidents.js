// The timeline of incidents.

import { TIME_ZONE, request } from "./api.js";
import { button, el, heading, hint, link } from "./dom.js";
import { cameraChoice, filterForm } from "./filters.js";
import { pagedList } from "./paging.js";
import { clock, day, headline, incidentBadges } from "./words.js";

function row(incident) {
  return el("a", { class: "incident", href: `#/incidents/${incident.id}` },
    el("div", { class: "frame" }, el("img", {
      src: `api/incidents/${incident.id}/snapshot`, alt: "", loading: "lazy",
      onerror: (event) => event.target.remove(),
    })),
    el("div", {},
      el("strong", {}, headline(incident)),
      el("small", {}, `${clock(incident.alarm)} · incident ${incident.id}`, incident.note && ` · ${incident.note}`),
      el("div", { class: "row" }, incidentBadges(incident))));
}

const timeline = (incidents, filtered) => [
  incidents.map((incident, index) => [
    day(incident.alarm) !== day(incidents[index - 1]?.alarm) && el("h2", {}, day(incident.alarm)),
    row(incident),
  ]),
  !incidents.length && hint(filtered ? "No incident matches." : "There have been no incidents."),
];

export function incidentsPage() {
  let shown;
  const list = pagedList("incidents", "id", timeline);
  const csv = Object.assign(link("Export CSV", "", "button"), { download: "incidents.csv" });
  async function downloadDataset() {
    const href = URL.createObjectURL(await (await request(`dataset.zip?${shown}`)).blob());
    el("a", { href, download: "site.zip" }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  }
  const filters = filterForm({
    camera: cameraChoice(),
    label: ["Kind", [["fire", "Fire"], ["smoke", "Smoke"]]],
    verdict: ["Marked", [["none", "Not yet"], ["real", "Real"], ["false", "False"]]],
  }, (query) => {
    shown = query;
    csv.href = `api/incidents.csv?${query}&zone=${encodeURIComponent(TIME_ZONE)}`;
    return list.show(query);
  });
  const exports = el("div", { class: "row" }, csv, button("Export dataset", downloadDataset));
  return { node: [heading("Incidents", exports), filters, list.nodes], update: list.update };
}
