// Building pages. Strings only ever become text nodes and attribute values, never markup.

function fill(node, attributes, children) {
  for (const [key, value] of Object.entries(attributes)) {
    if (key.startsWith("on")) node.addEventListener(key.slice(2), value);
    else if (value !== false && value != null) node.setAttribute(key, value === true ? "" : value);
  }
  return put(node, children);
}

export function put(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return node;
}

export const el = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

// Rebuilds only when `key` changes, so that half-made clicks survive. Focus stays within `node`.
export function redraw(node, key, build) {
  const text = JSON.stringify(key);
  if (node.drawn === text) return;
  const focused = node.contains(document.activeElement) && document.activeElement;
  put(node, build());
  node.drawn = text;
  if (!focused) return;
  const controls = [...node.querySelectorAll("a, button, input, select")];
  const again = controls.find((one) => one === focused) ?? controls.find((one) => one.textContent === focused.textContent);
  // Never another button, which a second key press would then act on.
  if (!again) node.tabIndex = -1;
  (again ?? node).focus({ preventScroll: true });
}

// Runs `action`, unless it is still running for that node.
async function once(node, action) {
  if (node.ariaBusy) return;
  node.ariaBusy = true;
  try {
    await action();
  } finally {
    node.ariaBusy = null;
  }
}

export function button(text, action, kind, label) {
  const node = el("button", { type: "button", class: kind, "aria-label": label, onclick: () => once(node, action) }, text);
  return node;
}

// The second half of a double click or tap, or a held key, would act on whatever took the place of
// the first one's button.
let tap = { timeStamp: -Infinity };
addEventListener("click", (event) => {
  const near = Math.hypot(event.clientX - tap.clientX, event.clientY - tap.clientY) < 24;
  const again = event.detail > 1 || (event.pointerType === "touch" && near && event.timeStamp - tap.timeStamp < 500);
  if (again && event.target.closest("button")) {
    event.stopPropagation();
    event.preventDefault();
  }
  tap = event;
}, true);
addEventListener("keydown", (event) => event.repeat && event.key === "Enter" && event.preventDefault(), true);

export const link = (text, href, kind, label) => el("a", { href, class: kind, "aria-label": label }, text);

export const row = (...children) => el("div", { class: "row" }, children);

export const heading = (title, ...children) => el("div", { class: "heading" }, el("h1", {}, title), children);

export const more = (title, ...children) =>
  el("details", {}, el("summary", {}, title), el("div", { class: "stack" }, children));

let fields = 0;
export function field(text, control) {
  control.id = `field-${++fields}`;
  return el("div", { class: "field" }, el("label", { for: control.id }, text), control);
}

export const select = (attributes, options, chosen) =>
  el("select", attributes, options.map(([value, text]) =>
    el("option", { value, selected: value === chosen }, text)));

export const input = (name, attributes) =>
  el("input", { name, autocomplete: "off", autocapitalize: "none", spellcheck: "false", ...attributes });

// `submit` gets the named inputs that are not empty. What it throws is shown in the form.
export function form(submit, ...children) {
  const problem = el("p", { class: "problem", role: "alert", hidden: true });
  const node = el("form", {
    onsubmit(event) {
      event.preventDefault();
      const entries = [...new FormData(node)].filter(([, value]) => value);
      problem.hidden = true;
      once(node, () => submit(Object.fromEntries(entries), node)).catch(({ message }) => {
        put(problem, `✕ ${message[0].toUpperCase()}${message.slice(1)}.`).hidden = false;
        problem.scrollIntoView({ block: "nearest" });
      });
    },
  }, children, problem);
  return node;
}

export const submit = (text) => el("button", { class: "primary" }, text);

export const card = (title, ...children) =>
  el("section", { class: "card" }, el("h2", {}, title), children);

export const hint = (...children) => el("p", { class: "hint" }, children);

let toastTimer;
export function toast(text) {
  const node = put(document.getElementById("toast"), text);
  node.hidden = false;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (node.hidden = true), 8000);
}
