// The test button.

import { api } from "./api.js";
import { button, el, put } from "./dom.js";

export function drillControl(cameraId) {
  const outcome = el("p", { role: "status" });
  const start = button("Run a drill", async () => {
    put(outcome, "A drawn flame is going through the detector…");
    const result = await api(`cameras/${cameraId()}/drill`, "POST").finally(() => put(outcome));
    const link = el("a", { href: `#/incidents/${result.incident}` }, "See it");
    if (!result.passed) put(outcome, "✕ Failed: the flame raised no alarm.");
    else if (result.undelivered.length) put(outcome, `✕ It alarmed, but did not reach ${result.undelivered.join(", ")}. `, link);
    else put(outcome, "✓ The drill passed. ", link);
  });
  return [start, outcome];
}
