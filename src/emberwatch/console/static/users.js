// Who may use the console, and for what.

import { password, signIn } from "./account.js";
import { api } from "./api.js";
import { button, card, el, field, form, heading, hint, input, more, put, row, select, submit, toast } from "./dom.js";

const ROLES = [["viewer", "Viewer"], ["operator", "Operator"], ["admin", "Admin"]];

export function usersPage() {
  const [list, adding] = [el("div", { class: "stack" }), el("div")];

  function user({ name, role }) {
    const path = `users/${encodeURIComponent(name)}`;
    const change = (values) => api(path, "PATCH", values).then(() => toast(`✓ ${name} is changed.`));
    return card(name,
      form(change, field(`Role of ${name}`, select({ name: "role" }, ROLES, role)),
        row(submit("Save role"), button("Remove", () => confirm(`Remove ${name}?`) && api(path, "DELETE").then(load), null, `Remove ${name}`))),
      more("Set a new password", form((values, node) => change(values).then(() => node.reset()),
        field(`New password for ${name}`, password("password")), submit("Set password"))));
  }
  async function load() {
    const users = await api("users");
    const add = (values) => api("users", "POST", values).then(() => (users.length ? load() : signIn(values)));
    put(list, users.map(user));
    put(adding, card("Add a user",
      !users.length && hint("There is no login yet. Once you add the first admin, everybody has to sign in."),
      form(add, field("Name", input("name", { required: true, maxlength: 80 })), field("Password", password("password")),
        field("Role", select({ name: "role" }, users.length ? ROLES : ROLES.slice(2), "operator")), submit("Add user"))));
  }
  load();
  const roles = "A viewer can look. An operator can also acknowledge, mark, snooze and run drills. An admin can also change the set-up.";
  return { node: el("div", { class: "stack medium" }, heading("Users"), hint(roles), list, adding) };
}
