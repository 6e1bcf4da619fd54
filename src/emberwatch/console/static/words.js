// How states, times and events are put to people. A state is a sign and a word, as well as a colour.

import { state } from "./api.js";
import { el } from "./dom.js";

const STATES = {
  alarm: "▲ Alarm",
  fault: "✕ Fault",
  disabled: "⊘ Disabled",
  checking: "◐ Checking",
  connecting: "… Connecting",
  quiet: "✓ Quiet",
  unknown: "? Unknown",
};
export const URGENCY = Object.keys(STATES);

export const capital = (text) => text[0].toUpperCase() + text.slice(1);
export const badge = (kind, text = STATES[kind]) => el("span", { class: `badge ${kind}` }, text);
export const stateOf = (camera) => (state.link === "live" ? camera.state : "unknown");
export const clock = (time) => new Date(time).toLocaleTimeString();
export const day = (time) => new Date(time).toLocaleDateString([], { dateStyle: "full" });
export const moment = (time) => new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "medium" });
export const headline = (incident) =>
  `${incident.drill ? "Drill" : capital(incident.label)} at ${incident.camera}`;

export function silence(camera) {
  if (camera.state === "disabled") return "Its ignore zones hide the whole picture";
  if (camera.snoozed_seconds) return `Snoozed, ${Math.ceil(camera.snoozed_seconds / 60)} min left`;
  return camera.silenced ? "Silent hours" : null;
}

const SIGHTS = { seen: "Going on", no_longer_seen: "No longer seen", unknown: "Not known to be out" };
export const sight = (incident) => SIGHTS[incident.sight];

export const incidentBadges = (incident) => [
  incident.ended ? badge("plain", "Over") : incident.verdict !== "false" && badge("alarm", `▲ ${sight(incident)}`),
  incident.sounding && badge("alarm", "Not answered"),
  incident.acknowledged_by && badge("plain", `Acknowledged by ${incident.acknowledged_by}`),
  incident.verdict === "real" && badge("fault", "Real fire"),
  incident.verdict === "false" && badge("quiet", "False alarm"),
];

const SETTINGS = { ignore: "zones", sensitivity: "sensitivity", night_sensitivity: "night sensitivity" };

export function describe(event) {
  const thing = event.notifier ? `Notifier ${event.notifier}` : "Camera";
  const text = {
    alarm: `${event.drill ? "Drill" : "Alarm"}: ${event.label}${event.silenced ? ", while silenced" : ""}`,
    escalate: "Worse",
    clear: "No longer seen",
    close: "Closed",
    acknowledge: "Acknowledged",
    mark: event.verdict ? `Marked ${event.verdict}` : "Noted",
    snooze: `Snoozed until ${clock(event.until)}`,
    accept: "New view accepted",
    drill: `Drill ${event.result}`,
    downtime: `Not running since ${moment(event.since ?? event.time)}`,
    wake: "Snooze ended",
    change: `Changed ${Object.keys(event.settings ?? {}).map((key) => SETTINGS[key]).join(" and ")}`,
    add: `${thing} added`,
    remove: `${thing} removed`,
  }[event.event] ?? capital(event.event);
  return text + (event.by ? ` by ${event.by}` : "") + (event.cause ? `: ${event.cause}` : "");
}
