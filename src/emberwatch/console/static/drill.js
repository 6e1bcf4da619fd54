// The test button.

import { api } from "./api.js";
import { button, el, put } from "./dom.js";

export function drillControl(cameraId) {
  const outcome = el("p", { role: "status" });
  const start = button("Run a drill", async () => {
    put(outcome, "A drawn flame is going through the detector…");
    const result = await api(`cameras/${cameraId()}/drill`, "POST").finally(() => put(outcome));
    const link = el("a", { href: `#/incidents/${result.incident}` }, "See it");
    put(outcome, result.passed ? "✓ The drill passed. " : `✕ Failed: ${result.cause}. `, result.incident && link);
  });
  return [start, outcome];
}
