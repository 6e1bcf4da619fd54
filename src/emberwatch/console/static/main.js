// Routing. A page is a function that returns its `node`, and `update` for when the status changes.

import { accountPage, loginPage } from "./account.js";
import { activityPage } from "./activity.js";
import { showAlerts } from "./alerts.js";
import { api, follow, may, state } from "./api.js";
import { cameraPage } from "./camera.js";
import { heading, put, toast } from "./dom.js";
import { editPage } from "./editors.js";
import { incidentPage } from "./incident.js";
import { incidentsPage } from "./incidents.js";
import { planPage } from "./plan.js";
import { reportsPage } from "./reports.js";
import { setupPage } from "./setup.js";
import { onSoundChange } from "./sound.js";
import { usersPage } from "./users.js";
import { wallPage } from "./wall.js";
import { capital } from "./words.js";

const main = document.querySelector("main");
const PAGES = { cameras: cameraPage, activity: activityPage, reports: reportsPage, account: accountPage };
let mode = null;
let page = {};

function open(section, id, rest) {
  if (section === "incidents") return id ? incidentPage(Number(id)) : incidentsPage();
  if (section !== "setup") return (PAGES[section] ?? wallPage)(id);
  if (!id || !may("admin")) return setupPage();
  return ({ users: usersPage, plan: planPage }[id] ?? editPage)(id, rest);
}

function render() {
  showAlerts();
  const wanted = state.link === "signed out" ? "login" : state.status?.role ?? "waiting";
  if (wanted !== mode) {
    mode = wanted;
    if (!location.hash && may("admin") && !state.status.cameras.length) history.replaceState(null, "", "#/setup");
    const parts = location.hash.slice(2).split("?")[0].split("/");
    page = mode === "login" ? loginPage() : mode === "waiting" ? { node: heading("Connecting…") } : open(...parts);
    put(main, page.node);
    for (const link of document.querySelectorAll("nav a")) {
      link.ariaCurrent = link.hash === `#/${parts[0] === "cameras" ? "" : parts[0]}` ? "page" : null;
    }
  }
  page.update?.(state.status);
}

addEventListener("hashchange", () => {
  mode = null;
  render();
  main.focus({ preventScroll: true });
  scrollTo(0, 0);
});
addEventListener("unhandledrejection", (event) => toast(`✕ ${capital(event.reason.message)}.`));
onSoundChange(render);
follow(render);
render();

api("me").then((me) => {
  put(document.getElementById("account"), `${me.name} (${me.role})`).hidden = !me.signed_in;
}, () => {});
