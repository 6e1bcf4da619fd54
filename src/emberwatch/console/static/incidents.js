// The timeline of incidents.

import { api, state } from "./api.js";
import { button, el, field, form, hint, put, select } from "./dom.js";
import { clock, day, headline, incidentBadges } from "./words.js";

const PAGE = 40;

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

async function downloadDataset() {
  const marked = await Promise.all(["real", "false"].map((verdict) => api(`incidents?verdict=${verdict}`)));
  if (marked.flat().every((one) => one.drill)) throw new Error("mark some incidents as real or false first");
  el("a", { href: "api/dataset.zip", download: "site.zip" }).click();
}

export function incidentsPage() {
  let query = new URLSearchParams();
  let incidents = [];
  let latest = 0;
  let seen;
  const list = el("div", { class: "stack" });
  const csv = el("a", { class: "button", href: "api/incidents.csv", download: "incidents.csv" }, "Export CSV");
  const more = button("Show older", () => load(incidents.at(-1).id));

  async function load(before) {
    const mine = ++latest;
    const found = await api(`incidents?${query}&limit=${PAGE}${before ? `&before=${before}` : ""}`);
    if (mine !== latest) return;
    incidents = before ? [...incidents, ...found] : found;
    more.hidden = found.length < PAGE;
    put(list, incidents.map((incident, index) => [
      day(incident.alarm) !== day(incidents[index - 1]?.alarm) && el("h2", {}, day(incident.alarm)),
      row(incident),
    ]), !incidents.length && hint(String(query) ? "No incident matches." : "There have been no incidents."));
  }

  function filter({ since, until, ...rest }) {
    query = new URLSearchParams(rest);
    if (since) query.set("since", new Date(`${since}T00:00`).toISOString());
    if (until) query.set("until", new Date(`${until}T23:59:59.999`).toISOString());
    csv.href = `api/incidents.csv?${query}`;
    return load();
  }
  const cameras = state.status.cameras.map((camera) => [camera.name, camera.name]);
  const filters = form(filter,
    field("Camera", select({ name: "camera" }, [["", "All"], ...cameras])),
    field("Kind", select({ name: "label" }, [["", "All"], ["fire", "Fire"], ["smoke", "Smoke"]])),
    field("Marked", select({ name: "verdict" }, [["", "All"], ["none", "Not yet"], ["real", "Real"], ["false", "False"]])),
    field("From", el("input", { type: "date", name: "since" })),
    field("To", el("input", { type: "date", name: "until" })));
  filters.className = "filters";
  filters.onchange = () => filters.requestSubmit();
  more.hidden = true;

  function update(status) {
    const now = JSON.stringify(status.open.map((one) => [one.id, one.revision, one.sight, one.acknowledged_by]));
    if (now !== seen) load();
    seen = now;
  }
  const exports = el("div", { class: "row" }, csv, button("Export dataset", downloadDataset));
  return { node: [el("div", { class: "heading" }, el("h1", {}, "Incidents"), exports), filters, list, more], update };
}
