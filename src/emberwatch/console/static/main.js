// Routing. A page is a function that returns its `node`, and `update` for when the status changes.

import { activityPage } from "./activity.js";
import { showAlerts } from "./alerts.js";
import { api, follow, state } from "./api.js";
import { cameraPage } from "./camera.js";
import { button, card, el, field, form, hint, put, toast } from "./dom.js";
import { incidentPage } from "./incident.js";
import { incidentsPage } from "./incidents.js";
import { setupPage } from "./setup.js";
import { onSoundChange } from "./sound.js";
import { wallPage } from "./wall.js";
import { capital } from "./words.js";

const main = document.querySelector("main");
let route = null;
let page = {};

function loginPage() {
  const signIn = async ({ name, password }) => {
    await api("login", "POST", { name, password });
    location.reload();
  };
  const node = card("Sign in", form(signIn,
    field("Name", el("input", { name: "name", required: true, autocomplete: "username", autocapitalize: "none" })),
    field("Password", el("input", { name: "password", type: "password", required: true })),
    el("button", { class: "primary" }, "Sign in")));
  return { node: el("div", { class: "narrow" }, node) };
}

function open(section, id) {
  if (section === "login") return loginPage();
  if (section === "waiting") return { node: hint("Connecting…") };
  if (section === "cameras") return cameraPage(id);
  if (section === "incidents") return id ? incidentPage(Number(id)) : incidentsPage();
  if (section === "activity") return activityPage();
  return section === "setup" ? setupPage() : wallPage();
}

function render() {
  showAlerts();
  const wanted = state.link === "signed out" ? "login" : state.status ? location.hash.slice(2) : "waiting";
  if (wanted !== route) {
    route = wanted;
    const [section, id] = route.split("/");
    page = open(section, id);
    put(main, page.node);
    for (const link of document.querySelectorAll("nav a")) {
      link.ariaCurrent = link.hash === `#/${section === "cameras" ? "" : section}` ? "page" : null;
    }
  }
  page.update?.(state.status);
}

addEventListener("hashchange", () => {
  render();
  main.focus({ preventScroll: true });
  scrollTo(0, 0);
});
addEventListener("unhandledrejection", ({ reason }) => toast(`${capital(reason.message)}.`));
onSoundChange(render);
follow(render);
render();

api("me").then((me) => {
  const signOut = () => api("logout", "POST").then(() => location.reload());
  if (me.signed_in) document.querySelector("header").append(button("Sign out", signOut));
}, () => {});
