// Teaching a camera what it keeps taking for fire, with the evidence for it.

import { api, may } from "./api.js";
import { button, el, hint, link, more, put, redraw, row } from "./dom.js";
import { moment } from "./words.js";

const alarms = (rows, key) => rows.filter((one) => one[key] !== null).length;
const links = (rows) => row("Incidents:", rows.map(({ incident }) => link(`${incident}`, `#/incidents/${incident}`, null, `Incident ${incident}`)));

function evidenceOf({ id, examples, evidence }, path) {
  const compared = (rows, kind) => rows.length > 0 && [
    el("p", {}, `Of ${rows.length} ${kind} that it did not learn from, ${alarms(rows, "before")} alarmed before, and ${alarms(rows, "after")} with it.`),
    links(rows),
  ];
  const drawn = evidence.drawn.map(({ kind, seconds }) => `${kind} ${seconds === null ? "did not alarm" : `alarmed in ${seconds} s`}`);
  const sheet = `api/${path}/examples?id=${id}`;
  return [
    compared(evidence.false_alarms, "false alarms"),
    compared(evidence.real_fires, "real fires"),
    drawn.length > 0 && el("p", {}, `Drawn at the look-alikes' own places: ${drawn.join(", ")}.`),
    examples > 0 && el("a", { href: sheet, target: "_blank" },
      el("img", { class: "comparison", src: sheet, alt: `${examples} examples of what it takes for no fire` })),
  ];
}

export function lookAlikes(path) {
  const [shown, progress] = [el("div", { class: "stack" }), el("p", { role: "status" })];
  let [seen, latest] = [null, 0];

  async function load(...request) {
    const found = await api(path, ...request);
    latest++;
    show(found);
  }
  function learn() {
    put(progress, "Learning, and trying it on recorded incidents. This takes up to a minute…");
    return load("POST").finally(() => put(progress));
  }
  function show(found) {
    const { marked_false: marked, needed, in_use: used, proposed } = found;
    const refusal = proposed?.evidence.refusal;
    redraw(shown, found, () => [
      used && [
        el("p", {}, el("strong", {}, "In use. "), `Learned from ${used.evidence.learned_from.length} false alarms, ${moment(used.time)}.`),
        more("Its evidence", evidenceOf(used, path)),
        may("operator") && button("Undo", () => load("DELETE")),
      ],
      proposed && [
        el("p", { class: refusal && "problem" }, refusal ? `✕ Refused: ${refusal}.` : el("strong", {}, "Proposed, and not in use yet.")),
        evidenceOf(proposed, path),
        !refusal && may("admin") && [
          hint("Look at the examples. If any is a real fire, do not use this."),
          button("Use this", () => load("PUT", { id: proposed.id }), "primary"),
        ],
      ],
      marked < needed
        ? hint(`Once ${needed} of this camera's incidents are marked false, it can learn not to alarm at the same things. It has ${marked}.`)
        : may("admin") ? button(`Learn from ${marked} false alarms`, learn) : hint(`An admin can have it learn from ${marked} false alarms.`),
    ]);
  }
  async function update(status) {
    if (seen === status.events) return;
    seen = status.events;
    const mine = ++latest;
    const found = await api(path);
    if (mine === latest) show(found);
  }
  return { node: [shown, progress], update };
}
