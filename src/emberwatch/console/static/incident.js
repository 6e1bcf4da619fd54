// One incident: what was seen, why it alarmed, and what people did about it.

import { answer, api } from "./api.js";
import { button, card, el, field, form, hint, put, redraw, toast } from "./dom.js";
import { evidencePlot } from "./evidence.js";
import { clock, describe, headline, incidentBadges, moment } from "./words.js";

export function incidentPage(id) {
  const path = `incidents/${id}`;
  const [heading, answers, plot, history] = ["heading", "row", "", ""].map((kind) => el("div", { class: kind }));
  const note = el("input", { name: "note", maxlength: 2000 });
  const snapshot = el("img", { src: `api/${path}/snapshot`, alt: "The snapshot, with what was detected" });
  const video = el("video", { controls: true, playsinline: true, muted: true, preload: "none",
    src: `api/${path}/clip`, poster: `api/${path}/snapshot`, "aria-label": "The clip",
    onerror: () => video.replaceWith(hint("There is no clip of this incident.")) });
  let incident = null;
  let wasOpen = true;

  const mark = (verdict) => api(`${path}/verdict`, "PUT", { verdict, note: note.value, revision: incident.revision }).then(load);
  const markButton = (verdict, text) => {
    const node = button(text, () => mark(incident.verdict === verdict ? null : verdict));
    node.ariaPressed = incident.verdict === verdict;
    return node;
  };

  async function load() {
    const found = await api(path);
    if (!incident) note.value = found.note;
    else if (incident.revision !== found.revision) snapshot.src = `api/${path}/snapshot?${found.revision}`;
    incident = found;
    redraw(heading, [headline(found), found.sight, found.ended, found.sounding, found.acknowledged_by, found.verdict], () => [
      el("h1", {}, headline(found)),
      el("div", { class: "row" }, el("span", {}, moment(found.alarm)), incidentBadges(found)),
    ]);
    const focused = answers.contains(document.activeElement);
    redraw(answers, [found.acknowledged_by, found.verdict, found.revision, found.sight, found.cleared], () => [
      !found.acknowledged_by && button("Acknowledge", () => answer(found, "acknowledge").then(load), "primary"),
      found.sight === "unknown" && !found.cleared && button("I have checked: it is out", () => answer(found, "close").then(load)),
      markButton("real", "Real fire"),
      markButton("false", "False alarm"),
    ]);
    if (focused && !answers.contains(document.activeElement)) answers.querySelector("button").focus();
    put(plot, evidencePlot(found.evidence));
    put(history, found.events.map((event) =>
      el("p", { class: "entry" }, el("time", {}, clock(event.time)), el("span", {}, describe(event)))));
  }

  const saveNote = () => mark(incident.verdict).then(() => toast("The note is saved."));
  const node = [heading, el("div", { class: "split" },
    el("div", { class: "stack" },
      el("div", { class: "frame" }, video),
      el("div", { class: "pair" }, card("Why it alarmed", plot), card("Snapshot", snapshot,
        el("a", { href: `api/${path}/clip?original=true` }, "Download the original clip")))),
    el("div", { class: "stack" },
      card("What was it?", answers, form(saveNote, field("Note", note), el("button", {}, "Save note"))),
      card("History", history)))];
  function update(status) {
    const open = status.open.some((one) => one.id === id);
    if (open || wasOpen) load();
    wasOpen = open;
  }
  return { node, update };
}
