// The pages that edit a camera, a notifier or a relay.

import { api, state } from "./api.js";
import { button, card, el, heading, hint, put, toast } from "./dom.js";
import { choice, days, hours, list, number, paragraph, secret, settingsForm, text, tick, ticks } from "./inputs.js";
import { LEVELS, trialText } from "./words.js";

const pair = (...nodes) => el("div", { class: "pair" }, nodes);
const same = (values) => values.map((value) => [value, value]);
const name = text("Name", { required: true, maxlength: 80, autocapitalize: "sentences" });
const kept = (secrets, key) => ({ placeholder: key in secrets ? `${secrets[key]} (as saved)`.trim() : null });
const login = (secrets) => ({
  user: text("User"),
  password: secret("Password", { type: "password", autocomplete: "new-password", ...kept(secrets, "password") }),
});

const camera = (secrets) => [{
  name,
  area: text("Area", { maxlength: 80 }),
  location: text("Location", { maxlength: 200, placeholder: "North yard, behind the loading bay" }),
  instructions: paragraph("Instructions", { maxlength: 500, placeholder: "Shut the gas valve by the gate, then call the fire service" }),
  url: secret("Stream URL", kept(secrets, "url")),
  sub_url: secret("Sub-stream URL", kept(secrets, "sub_url")),
  without_sub_url: tick("Stop using the sub-stream"),
  channel: number("ONVIF channel", { min: 1, step: 1 }),
  ...login(secrets),
  sensitivity: choice("Sensitivity", LEVELS),
  night_sensitivity: choice("At night", [["", "As by day"], ...LEVELS]),
  schedule: list("period", {
    hours: hours("Hours", { required: true }),
    days,
    sensitivity: choice("Sensitivity in these hours", [["", "As usual"], ...LEVELS]),
    silent: tick("Record, but tell nobody"),
  }),
  drill: text("Regular drill", { placeholder: "mon 10:00, or daily 9am" }),
  distance_metres: number("Furthest distance, in metres"),
  lens_degrees: number("Lens angle, in degrees"),
  ignore_faults: ticks("Faults to ignore", [["frozen", "Frozen"], ["covered", "Covered"], ["no_signal", "No signal"], ["blurred", "Blurred"], ["moved", "Moved"]]),
  unattended: tick("Its fires may reach nobody"),
}, (n) => [
  card("Where it is", pair(n.name, n.area), n.location, n.instructions, hint("An alarm shows the location and the instructions. Cameras in one area share a message.")),
  card("Its address", n.url, n.sub_url, "sub_url" in secrets && n.without_sub_url, pair(n.user, n.password), secrets.url?.startsWith("onvif") && n.channel),
  card("When it alarms", pair(n.sensitivity, n.night_sensitivity), n.schedule, n.drill, hint("These times are by the service's own clock.")),
  card("More", pair(n.distance_metres, n.lens_degrees), n.ignore_faults, n.unattended),
]];

const notifier = (secrets) => [{
  name,
  url: secret("Notifier URL", { placeholder: "(as saved)" }),
  ...login(secrets),
  after_minutes: number("Only if nobody has answered for this many minutes", { min: 0, required: true }),
  events: ticks("It is told of", [["alarm", "Alarms"], ["clear", "Clears"], ["fault", "Faults"], ["drill", "Drills"]]),
  areas: ticks("Only these areas", same([...new Set(state.status.cameras.map(({ area }) => area).filter(Boolean))]), null),
  cameras: ticks("Only these cameras", same(state.status.cameras.map((one) => one.name)), null),
  hours: hours("Only in these hours"),
}, (n) => [
  card("Who it is", n.name, n.url, !("apprise" in secrets) && pair(n.user, n.password)),
  card("Second contact", n.after_minutes),
  card("Routing", n.events, n.hours, n.areas, n.cameras, hint("With no area or camera ticked, it hears of all of them.")),
]];

const relay = (secrets) => [{
  name,
  signal: choice("It is on", [["siren", "Until an alarm is acknowledged (siren)"], ["alarm", "While there is an alarm"], ["fault", "While all is well (fault relay)"]]),
  modbus: text("Modbus host", { placeholder: "192.168.1.30:502" }),
  coil: number("Coil", { min: 0, step: 1, required: true }),
  unit: number("Unit", { min: 0, step: 1, required: true }),
  on_url: secret("URL that turns it on", kept(secrets, "on_url")),
  off_url: secret("URL that turns it off", kept(secrets, "off_url")),
}, (n) => [card("What it signals", n.name, n.signal), card("By Modbus TCP", n.modbus, pair(n.coil, n.unit)), card("Or by HTTP", n.on_url, n.off_url)]];

const FORMS = { cameras: camera, notifiers: notifier, relays: relay };
const NEW_RELAY = { settings: { signal: "siren", coil: 0, unit: 1 }, secrets: {} };

export function editPage(kind, id) {
  const node = el("div", { class: "stack medium" });
  const item = FORMS[kind] && state.status[kind].find((one) => one.id === id);
  if (!item && (id || kind !== "relays")) return { node: heading("That is no longer here") };
  const path = item ? `${kind}/${id}` : kind;
  const done = (message) => {
    toast(message);
    location.hash = "#/setup";
  };
  async function save({ without_sub_url, ...changes }, all) {
    if (without_sub_url) changes.sub_url = null;
    if (changes.modbus && item) changes = { on_url: null, off_url: null, ...changes };
    const trial = await api(path, item ? "PATCH" : "POST", item ? changes : all);
    done(trial?.message ? `Saved. ${trialText(trial)}` : "✓ Saved.");
  }
  const remove = () => confirm(`Remove ${item.name}?`) && api(path, "DELETE").then(() => done(`${item.name} is removed.`));
  Promise.resolve(item ? api(`${path}/settings`) : NEW_RELAY).then(({ settings, secrets }) => {
    const [makers, layout] = FORMS[kind](secrets);
    put(node, heading(item ? `Edit ${item.name}` : "Add a relay", item?.removable && button("Remove", remove)),
      item && !item.removable && hint("It comes from the settings file. A change here holds until the file changes that setting."),
      settingsForm(makers, settings, layout, save));
  });
  return { node };
}
