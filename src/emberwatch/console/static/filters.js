// Filters that live in the page's address, so that Back, a reload and a shared link keep them.

import { state } from "./api.js";
import { el, field, form, input, select } from "./dom.js";

// `choices` is { name: [label, options] }; without options it is typed. `changed` gets the API's query.
export function filterForm(choices, changed, others = {}) {
  const [path, search] = location.hash.split("?");
  const chosen = new URLSearchParams(search);
  const menus = Object.entries(choices).map(([name, [label, options]]) => {
    const value = chosen.get(name) ?? "";
    if (!options) return field(label, input(name, { value }));
    const extra = value && !new Map(options).has(value) ? [[value, value]] : [];
    return field(label, select({ name }, [["", "All"], ...options, ...extra], value));
  });
  const date = (label, name) => field(label, el("input", { type: "date", name, value: chosen.get(name) ?? others[name] }));
  function apply(values, remember = true) {
    const kept = String(new URLSearchParams(values));
    if (remember) history.replaceState(null, "", kept ? `${path}?${kept}` : path);
    const query = new URLSearchParams(values);
    for (const [name, days] of [["since", 0], ["until", 1]]) {
      if (!values[name]) continue;
      const midnight = new Date(`${values[name]}T00:00`);
      midnight.setDate(midnight.getDate() + days);
      query.set(name, midnight.toISOString());
    }
    return changed(query);
  }
  const node = form((values) => void apply(values), menus, date("From", "since"), date("To", "until"));
  node.className = "filters";
  node.onchange = () => node.requestSubmit();
  apply(Object.fromEntries([...new FormData(node)].filter(([, value]) => value)), false);
  return node;
}

export const cameraChoice = () => ["Camera", state.status.cameras.map(({ name }) => [name, name])];
