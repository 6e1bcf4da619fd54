// One incident: what was seen, why it alarmed, and what people did about it.

import { answer, api, may, state } from "./api.js";
import { button, card, el, field, form, hint, link, put, redraw, toast } from "./dom.js";
import { evidencePlot } from "./evidence.js";
import { badge, cameraOf, clock, describe, directions, headline, incidentBadges, moment } from "./words.js";

export function incidentPage(id) {
  const path = `incidents/${id}`;
  const [heading, answers, streams, where, plot, history] = ["heading", "row", "row", "stack", "", ""].map((kind) => el("div", { class: kind }));
  const note = el("input", { name: "note", maxlength: 2000, readonly: !may("operator") });
  const snapshot = el("img", { src: `api/${path}/snapshot`, alt: "The snapshot, with what was detected" });
  const video = el("video", { controls: true, playsinline: true, muted: true, preload: "none",
    src: `api/${path}/clip`, poster: `api/${path}/snapshot`, "aria-label": "The clip",
    onerror: () => video.replaceWith(hint("There is no clip of this incident.")) });
  const original = link("Download the original clip", `api/${path}/clip?original=true`);
  let [incident, seen, latest] = [null, null, 0];

  // Only what this person changed is sent, so what another did meanwhile stays.
  const typed = () => (note.value === note.defaultValue ? {} : { note: note.value });
  async function save(values) {
    const sent = typed();
    await api(`${path}/verdict`, "PUT", { ...values, ...sent, revision: incident.revision });
    if ("note" in sent) note.defaultValue = sent.note;
    await load();
  }
  const markButton = (verdict, text) =>
    Object.assign(button(text, () => save({ verdict })), { ariaPressed: incident.verdict === verdict });
  const play = (stream) => () => {
    video.src = `api/${path}/clip?stream=${stream}`;
    original.href = `${video.src}&original=true`;
    video.play().catch(() => {});
  };

  function show(found) {
    const untouched = note.value === note.defaultValue;
    note.defaultValue = found.note;
    if (untouched) note.value = found.note;
    if (incident && (incident.revision !== found.revision || incident.main_clip !== found.main_clip)) {
      snapshot.src = `api/${path}/snapshot?${found.revision}${found.main_clip}`;
    }
    incident = found;
    const { evidence, events, ...facts } = found;
    const stale = state.link !== "live" && !found.ended;
    redraw(heading, [facts, stale], () => [
      el("h1", {}, headline(found)),
      el("div", { class: "row" }, el("span", {}, moment(found.alarm)), stale ? badge("unknown") : incidentBadges(found)),
    ]);
    redraw(where, [found.ended, cameraOf(found)?.location, cameraOf(found)?.instructions], () => !found.ended && directions(cameraOf(found)));
    redraw(streams, found.main_clip, () => found.main_clip && [button("Play the main stream", play("main")), button("Play the lead-up", play("sub"))]);
    redraw(answers, [found.acknowledged_by, found.verdict, found.revision, found.sight, found.cleared], () => may("operator") && [
      !found.acknowledged_by && button("Acknowledge", () => answer(found, "acknowledge").then(load), "primary"),
      found.sight === "unknown" && !found.cleared && button("I have checked: it is out", () => answer(found, "close").then(load)),
      markButton("real", "Real fire"),
      markButton("false", "False alarm"),
      found.verdict && button("Take the mark off", () => save({ verdict: null })),
    ]);
    redraw(plot, evidence, () => evidencePlot(evidence));
    redraw(history, events, () => events.map((event) =>
      el("p", { class: "entry" }, el("time", {}, clock(event.time)), el("span", {}, describe(event)))));
  }
  async function load() {
    const mine = ++latest;
    const found = await api(path).catch((error) => {
      if (!incident) put(heading, el("h1", {}, `Incident ${id}`));
      throw error;
    });
    if (mine === latest) show(found);
  }

  const saveNote = () => save({}).then(() => toast("The note is saved."));
  const node = [heading, where, el("div", { class: "split" },
    el("div", { class: "stack" },
      el("div", { class: "frame" }, video), streams,
      el("div", { class: "pair" }, card("Why it alarmed", plot), card("Snapshot", snapshot, original))),
    el("div", { class: "stack" },
      card("What was it?", answers, form(saveNote, field("Note", note), may("operator") && el("button", {}, "Save note"))),
      card("History", history)))];
  function update(status) {
    if (state.link !== "live") return incident && show(incident);
    if (seen !== status.events || incident?.ended === null) load();
    seen = status.events;
  }
  return { node, update };
}
