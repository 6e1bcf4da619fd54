// Inputs for settings. Each is made from a value, and has a `node` and a way to `read` it back.

import { button, el, field, form, input, put, select, submit } from "./dom.js";

const DAYS = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"];

const control = (label, node, read) => ({ node: field(label, node), read: () => read(node.value) });

export const text = (label, attributes) => (value) =>
  control(label, input(null, { value, ...attributes }), (typed) => typed.trim() || null);

export const paragraph = (label, attributes) => (value) =>
  control(label, el("textarea", { rows: 3, ...attributes }, value), (typed) => typed.trim() || null);

// It is never shown, and stays as it is unless something is typed.
export const secret = (label, attributes) => () =>
  control(label, input(null, attributes), (typed) => typed || undefined);

export const number = (label, attributes) => (value) =>
  control(label, input(null, { type: "number", step: "any", value, ...attributes }), (typed) => (typed ? Number(typed) : null));

export const choice = (label, options) => (value) =>
  control(label, select({}, options, value ?? ""), (chosen) => chosen || null);

export const tick = (label) => (value) => {
  const box = el("input", { type: "checkbox", checked: Boolean(value) });
  return { node: el("label", { class: "tick" }, box, label), read: () => box.checked };
};

// `none` is what no tick at all means. Values that are no longer among the options are kept.
export const ticks = (label, options, none = []) => (chosen) => {
  const all = new Map([...options, ...(chosen ?? []).filter((one) => !new Map(options).has(one)).map((one) => [one, one])]);
  const boxes = [...all].map(([value, words]) => [value, tick(words)(chosen?.includes(value))]);
  const read = () => boxes.filter(([, box]) => box.read()).map(([value]) => value);
  const node = el("fieldset", { class: "ticks", hidden: !all.size }, el("legend", {}, label), boxes.map(([, box]) => box.node));
  return { node, read: () => (read().length ? read() : none) };
};

export const days = (value) =>
  ticks("Days", DAYS.map((day) => [day, day[0].toUpperCase() + day.slice(1)]))(value ?? DAYS);

export const hours = (label, attributes) => text(label, { placeholder: "8am-5pm", ...attributes });

export function group(makers, values) {
  const inputs = Object.entries(makers).map(([key, make]) => [key, make(values[key])]);
  return {
    nodes: Object.fromEntries(inputs.map(([key, { node }]) => [key, node])),
    read: () => Object.fromEntries(inputs.map(([key, { read }]) => [key, read()])),
  };
}

export const list = (noun, makers) => (values) => {
  const items = new Set();
  const holder = el("div", { class: "stack" });
  function add(value) {
    const item = group(makers, value);
    const remove = button(`Remove this ${noun}`, () => {
      items.delete(item);
      node.remove();
      adder.focus();
    });
    const node = el("fieldset", { class: "stack boxed" }, el("legend", {}, `A ${noun}`), Object.values(item.nodes), remove);
    items.add(item);
    holder.append(node);
    return node;
  }
  const adder = button(`Add a ${noun}`, () => add({}).querySelector("input").focus());
  values.forEach(add);
  return { node: put(el("div", { class: "stack" }), holder, adder), read: () => [...items].map((item) => item.read()) };
};

// `save` gets only what was changed, so that it undoes nothing that somebody else did meanwhile.
export function settingsForm(makers, values, layout, save, action = "Save") {
  const inputs = group(makers, values);
  const before = inputs.read();
  const changes = () => Object.fromEntries(Object.entries(inputs.read()).filter(([key, value]) =>
    JSON.stringify(value) !== JSON.stringify(before[key])));
  return form(() => save(changes(), inputs.read()), layout(inputs.nodes), submit(action));
}
