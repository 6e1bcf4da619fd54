// Asks for the status each second. A stream would hold one of the browser's six connections for
// each tab. This is a worker because a hidden tab's own timers are slowed to one a minute.

const APART_MS = 1000;
const PATIENCE_MS = 5000;
let timer;
let latest = 0;

async function ask() {
  clearTimeout(timer);
  const mine = ++latest;
  let news;
  try {
    const reply = await fetch("../api/status", { signal: AbortSignal.timeout(PATIENCE_MS), priority: "high" });
    news = reply.ok ? { status: await reply.json(), at: Date.now() } : { refused: reply.status };
  } catch {
    news = {};
  }
  if (mine !== latest) return;
  postMessage(news);
  timer = setTimeout(ask, APART_MS);
}

onmessage = ask;
ask();
