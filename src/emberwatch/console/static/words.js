// How states, times and events are put to people. A state is a sign and a word, as well as a colour.

import { state } from "./api.js";
import { el } from "./dom.js";

export const STATES = {
  alarm: "▲ Alarm",
  fault: "✕ Fault",
  disabled: "⊘ Disabled",
  silenced: "⊘ Not protected",
  checking: "◐ Checking",
  connecting: "… Connecting",
  quiet: "✓ Quiet",
  unknown: "? Unknown",
};
export const URGENCY = Object.keys(STATES);

export const capital = (text) => text[0].toUpperCase() + text.slice(1);
export const badge = (kind, text = STATES[kind]) => el("span", { class: `badge ${kind}` }, text);
export const LEVELS = [["low", "Low"], ["normal", "Normal"], ["high", "High"]];

export function stateOf(camera) {
  if (state.link !== "live") return "unknown";
  return camera.silenced && ["quiet", "checking"].includes(camera.state) ? "silenced" : camera.state;
}

const CLOCK = { hour: "numeric", minute: "2-digit", second: "2-digit", timeZoneName: "shortOffset" };
const [clocks, moments] = [CLOCK, { ...CLOCK, year: "numeric", month: "short", day: "numeric" }].map((style) => new Intl.DateTimeFormat([], style));
export const clock = (time) => clocks.format(new Date(time));
export const day = (time) => new Date(time).toLocaleDateString([], { dateStyle: "full" });
export const moment = (time) => moments.format(new Date(time));
export const headline = (incident) =>
  `${incident.drill ? "Drill" : capital(incident.label)} at ${incident.camera}`;

export function silence(camera) {
  if (camera.state === "disabled") return "Its ignore zones hide the whole picture";
  if (camera.snoozed_seconds) {
    const until = new Date(camera.snoozed_until).toLocaleTimeString([], { timeStyle: "short" });
    return `Snoozed${camera.snoozed_by ? ` by ${camera.snoozed_by}` : ""} until ${until}: nobody would be told`;
  }
  return camera.silenced ? "Silent hours: nobody would be told" : null;
}

export const faultText = ({ fault, advice }) => fault && (advice ? `${capital(advice)} (${fault})` : capital(fault));
export const trialText = ({ ok, message }) => `${ok ? "✓" : "✕"} ${capital(message)}.`;

export const directions = (camera) => [
  camera?.location && el("p", { class: "directions" }, el("b", {}, "Go to: "), camera.location),
  camera?.instructions && el("p", { class: "directions" }, el("b", {}, "What to do: "), camera.instructions),
];
export const cameraOf = (incident) => state.status.cameras.find(({ name }) => name === incident.camera);

function duration(seconds) {
  const [days, hours, minutes] = [seconds / 86400, (seconds / 3600) % 24, (seconds / 60) % 60].map(Math.floor);
  if (days) return `${days} d ${hours} h`;
  return hours ? `${hours} h ${minutes} min` : minutes ? `${minutes} min ${seconds % 60} s` : `${seconds} s`;
}

const SIGHTS = { seen: "Going on", no_longer_seen: "No longer seen", unknown: "Not known to be out" };
export const sight = (incident) => SIGHTS[incident.sight];

export const incidentBadges = (incident) => [
  incident.ended ? badge("plain", "Over") : incident.verdict !== "false" && badge("alarm", `▲ ${sight(incident)}`),
  incident.sounding && badge("alarm", "Not answered"),
  incident.answered_by && incident.answered_by !== incident.acknowledged_by && badge("plain", `First acknowledged by ${incident.answered_by}`),
  incident.acknowledged_by && badge("plain", `Acknowledged by ${incident.acknowledged_by}`),
  incident.verdict === "real" && badge("fault", "Real fire"),
  incident.verdict === "false" && badge("quiet", "False alarm"),
];

const SETTINGS = { ignore: "zones", url: "address", sub_url: "sub-stream" };

export function describe(event) {
  const kind = ["notifier", "relay", "user", "plan"].find((key) => key in event);
  const thing = kind ? `${capital(kind)} ${event[kind]}` : "Camera";
  const changed = Object.keys(event.settings ?? {}).map((key) => SETTINGS[key] ?? key.replaceAll("_", " "));
  const text = {
    alarm: `${event.drill ? "Drill" : "Alarm"}: ${event.label}${event.silenced ? ", while silenced" : ""}`,
    escalate: "Worse",
    clear: "No longer seen",
    close: "Closed",
    acknowledge: "Acknowledged",
    mark: event.verdict ? `Marked ${event.verdict}` : "note" in event ? "Noted" : "Mark taken off",
    snooze: `Snoozed until ${clock(event.until ?? event.time)}`,
    accept: `New ${event.certificate ? "certificate" : "view"} accepted`,
    drill: `Drill ${event.result}`,
    downtime: `Not running since ${moment(event.since ?? event.time)}`,
    learn: `Look-alikes learned from ${event.incidents} false alarms`,
    forget: "Look-alikes forgotten",
    wake: "Snooze ended",
    change: `${kind ? `${thing}: changed` : "Changed"} ${changed.join(", ")}`,
    rename: `${thing} renamed from ${event.was}`,
    add: `${thing} added`,
    remove: `${thing} removed`,
  }[event.event] ?? capital(event.event);
  const lasted = "seconds" in event ? ` (${event.event === "fault" ? "lasted" : "after"} ${duration(event.seconds)})` : "";
  const remark = event.cause ?? event.note;
  return text + (event.by ? ` by ${event.by}` : "") + (remark ? `: ${remark}` : "") + lasted;
}
