// What every page shows when something is wrong: banners, the tab's title, and the alarm itself.

import { answer, may, state } from "./api.js";
import { button, el, redraw } from "./dom.js";
import { planView } from "./plan.js";
import { blocked, sound } from "./sound.js";
import { cameraOf, capital, clock, directions, headline, sight } from "./words.js";

const takeover = document.getElementById("takeover");
const setAside = new Set();
// An alarm that takes the place of another cannot be answered before it can have been read.
const READING_MS = 700;
let shownAlarm = { key: null, since: 0 };
const keyOf = (incident) => `${incident.id} ${incident.revision}`;

// What still burns comes first.
const unanswered = () =>
  (state.status?.open ?? []).filter((one) => one.sounding).sort((a, b) => Boolean(a.cleared) - Boolean(b.cleared));

// Each is [kind, text, link's text, link].
function notices(alarms) {
  const { link, status } = state;
  if (link === "lost") {
    return [["lost", `Not watching: no word from the service since ${clock(state.heard)}. Trying again.`]];
  }
  if (link === "signed out") return [["lost", "Not watching: you are signed out."]];
  if (link !== "live") return [];
  return [
    ...alarms.slice(0, 3).map((one) => ["alarm", `${headline(one)}. ${sight(one)}.`, "Open it", `#/incidents/${one.id}`]),
    ...status.faults.map((cause) => ["fault", `Fault: ${cause}.`]),
    ...status.notifiers.filter((one) => one.failure && !status.faults.some((cause) => cause.startsWith(`notifier ${one.name} `)))
      .map((one) => ["fault", `Notifier ${one.name} is failing.`, "See why", "#/setup"]),
    ...status.warnings.map((text) => ["note", `${text}.`, "Set-up", "#/setup"]),
    blocked() && ["note", "The browser is blocking the alarm sound.", "Turn sound on"],
  ].filter(Boolean);
}

function banner([kind, text, action, href]) {
  // Any click lets sound through, so that button needs to do nothing.
  const control = href ? el("a", { href }, action) : action && button(action, () => {});
  return el("div", { class: `banner ${kind}` }, el("span", {}, text), control);
}

function alarmPage(incident, others) {
  const look = () => {
    setAllAside();
    takeover.close();
    location.hash = `#/incidents/${incident.id}`;
  };
  const problem = el("p", { role: "alert" });
  const acknowledge = () =>
    answer(incident, "acknowledge").catch((error) => {
      problem.textContent = `Not acknowledged: ${error.message}.`;
    });
  const answering = may("operator") && button("Acknowledge", acknowledge, "primary");
  if (shownAlarm.key !== keyOf(incident)) shownAlarm = { key: keyOf(incident), since: Date.now() };
  if (answering) {
    answering.disabled = true;
    setTimeout(() => (answering.disabled = false), shownAlarm.since + READING_MS - Date.now());
  }
  const plan = cameraOf(incident)?.position && planView(({ name }) => name === incident.camera);
  plan?.update(state.status);
  return [
    // Focus goes here, so that a key pressed for something else answers no alarm.
    el("h1", { tabindex: -1, autofocus: true }, `▲ ${headline(incident)}`),
    el("p", {}, `Since ${clock(incident.alarm)}`, others > 0 && `, and ${others} more`),
    incident.sight !== "seen" && el("p", {}, `${sight(incident)}. Check the place before you acknowledge.`),
    directions(cameraOf(incident)),
    el("div", { class: "pictures" },
      el("img", { src: `api/incidents/${incident.id}/snapshot?${incident.revision}`, alt: "The snapshot" }), plan?.node),
    !answering && el("p", {}, "You are a viewer: tell an operator, who can acknowledge it."),
    el("div", { class: "row" }, answering, button("Look closer", look)),
    state.link !== "live" && el("p", {}, "The service has been lost since."),
    blocked() && el("p", {}, "The browser is blocking the alarm sound."),
    problem,
  ];
}

const setAllAside = () => unanswered().forEach((one) => setAside.add(keyOf(one)));
takeover.addEventListener("cancel", setAllAside);

export function showAlerts() {
  const alarms = unanswered();
  const shown = notices(alarms);
  redraw(document.getElementById("banners"), shown, () => shown.map(banner));

  const lost = ["lost", "signed out"].includes(state.link);
  const open = state.status?.open ?? [];
  const faulty = state.status?.faults.length || state.status?.cameras.some((camera) => camera.fault);
  let news = faulty ? "Fault" : null;
  if (lost) news = "NOT WATCHING";
  if (alarms.length) news = `ALARM: ${headline(alarms[0])}`;
  else if (open.length && !lost) news = `${capital(open[0].label)} ${open[0].sight === "seen" ? "going on" : "not known to be out"}`;
  document.title = news ? `${news} · Emberwatch` : "Emberwatch";
  document.body.classList.toggle("stale", lost);
  sound(alarms.length ? "alarm" : lost && state.status ? "lost" : null);

  for (const key of setAside) if (!alarms.some((one) => keyOf(one) === key)) setAside.delete(key);
  const fresh = alarms.filter((one) => !setAside.has(keyOf(one)));
  if (fresh.length) {
    const key = [keyOf(fresh[0]), fresh[0].sight, alarms.length, state.link, blocked()];
    const another = shownAlarm.key !== key[0];
    redraw(takeover, key, () => alarmPage(fresh[0], alarms.length - 1));
    if (another) takeover.querySelector("h1").focus();
    if (!takeover.open) takeover.showModal();
  } else if (takeover.open) takeover.close();
}
