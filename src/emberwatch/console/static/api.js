// The HTTP API, and the stream that keeps `state` current.

const SILENCE_MS = 6000;

// `link` is "connecting", "live", "lost" or "signed out".
export const state = { link: "connecting", status: null, heard: Date.now() };

export async function api(path, method = "GET", body) {
  const json = body && { body: JSON.stringify(body), headers: { "Content-Type": "application/json" } };
  const reply = await fetch(`api/${path}`, { method, ...json }).catch(() => {
    throw new Error("the service did not answer");
  });
  const result = await reply.json().catch(() => null);
  if (reply.ok) return result;
  const detail = result?.detail ?? `the service answered ${reply.status}`;
  const text = Array.isArray(detail) ? detail.map((problem) => problem.msg).join("; ") : detail;
  throw Object.assign(new Error(text.replace("Value error, ", "")), { status: reply.status });
}

// It answers the incident as it was shown. If that has got worse since, the service refuses.
export const answer = ({ id, revision }, action) => api(`incidents/${id}/${action}`, "POST", { revision });

export function follow(changed) {
  let source, opened;
  function open() {
    source?.close();
    opened = Date.now();
    source = new EventSource("api/live");
    source.addEventListener("status", (message) => {
      const status = JSON.parse(message.data);
      Object.assign(state, { status, link: status.alive ? "live" : "lost", heard: Date.now() });
      changed();
    });
    source.onerror = lose;
  }
  async function lose() {
    if (state.link === "live") state.link = "lost";
    changed();
    const refusal = await api("me").then(() => null, (error) => error);
    if (state.link !== "live") state.link = refusal?.status === 401 ? "signed out" : "lost";
    changed();
  }
  open();
  // A connection can die without an error, so silence counts as one.
  setInterval(() => {
    if (Date.now() - state.heard < SILENCE_MS) return;
    if (state.link !== "signed out") state.link = "lost";
    changed();
    if (Date.now() - opened > SILENCE_MS) open();
  }, 1000);
}
