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

// Rebuilds only when `key` changes, so that focus and half-made clicks survive the updates.
export function redraw(node, key, build) {
  const text = JSON.stringify(key);
  if (node.drawn !== text) put(node, build());
  node.drawn = text;
}

export const button = (text, onclick, kind) =>
  el("button", { type: "button", onclick, class: kind }, text);

export const field = (text, input) => el("label", {}, el("span", {}, text), input);

export const select = (attributes, options, chosen) =>
  el("select", attributes, options.map(([value, text]) =>
    el("option", { value, selected: value === chosen }, text)));

export const form = (submit, ...children) =>
  el("form", {
    onsubmit(event) {
      event.preventDefault();
      const entries = [...new FormData(event.target)].filter(([, value]) => value);
      return submit(Object.fromEntries(entries), event.target);
    },
  }, children);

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
