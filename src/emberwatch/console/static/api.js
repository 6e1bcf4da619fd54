// The HTTP API, and the status that keeps `state` current.

const SILENCE_MS = 6000;
const ROLES = ["viewer", "operator", "admin"];

// `link` is "connecting", "live", "lost" or "signed out".
export const state = { link: "connecting", status: null, heard: Date.now() };
export const may = (role) => ROLES.indexOf(state.status?.role) >= ROLES.indexOf(role);
export const TIME_ZONE = Intl.DateTimeFormat().resolvedOptions().timeZone;

const poller = new Worker("static/poll.js");

function problemText({ loc, msg }) {
  const key = loc.findLast((part) => typeof part === "string" && part !== "body" && part !== "query");
  return (key ? `${key.replaceAll("_", " ")}: ` : "") + msg.replace("Value error, ", "");
}

// Gives the reply, or throws what the service said was wrong.
export async function request(path, method = "GET", body) {
  const json = { body: JSON.stringify(body), headers: { "Content-Type": "application/json" } };
  const content = body instanceof Blob ? { body } : body && json;
  const reply = await fetch(`api/${path}`, { method, ...content }).catch(() => {
    throw new Error("the service did not answer");
  });
  if (method !== "GET") poller.postMessage("now");
  if (reply.ok) return reply;
  const detail = (await reply.json().catch(() => null))?.detail ?? `the service answered ${reply.status}`;
  throw new Error(Array.isArray(detail) ? detail.map(problemText).join("; ") : detail);
}

export const api = async (...given) => (await request(...given)).json().catch(() => null);

// It answers the incident as it was shown. If that has got worse since, the service refuses.
export const answer = ({ id, revision }, action) => api(`incidents/${id}/${action}`, "POST", { revision });

export function follow(changed) {
  // A connection can die without an error, and a phone can sleep, so silence counts as a loss.
  function check() {
    if (Date.now() - state.heard >= SILENCE_MS && state.link !== "signed out") state.link = "lost";
    changed();
  }
  poller.onmessage = ({ data: { status, at, refused } }) => {
    if (status) Object.assign(state, { status, link: status.alive ? "live" : "lost", heard: at });
    else state.link = refused === 401 ? "signed out" : "lost";
    check();
  };
  setInterval(() => Date.now() - state.heard >= SILENCE_MS && check(), 1000);
  document.addEventListener("visibilitychange", check);
}
